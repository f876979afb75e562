import tensorflow as tf

from tfgraph.models.traces import Traces


def test_a_trace_is_reused_only_for_the_same_keys_and_kinds_of_tensor():
    def describe(parts):
        return tf.constant(f"{list(parts)} {isinstance(*parts.values(), tf.SparseTensor)}")

    traces, dense = Traces(tf.function(describe, autograph=False)), tf.eye(2)
    for parts in 2 * [{"a": dense}, {"b": dense}, {"a": tf.sparse.eye(2)}]:
        assert traces(parts) == describe(parts)
    assert traces.function.experimental_get_tracing_count() == 3
