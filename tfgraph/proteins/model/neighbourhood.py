"""What the guesses for a protein's neighbours say about it, and how far to trust the network."""

import tensorflow as tf

from tfgraph.graphs.edges import counting_order
from tfgraph.ops.packed import Packed
from tfgraph.ops.sparse import SparseMatrix

_UNINFORMED_SAY = 0.05  # of a protein whose guess rests on nothing of its own
# An organism's statistics start from the usual ones, counted as this many proteins.
PRIOR_PROTEINS = 30.0
_USUAL_AGREEMENT = 0.3


class Neighbourhood:
    """Averages over a network whose weights are closeness.

    Args:
        informed: [proteins], true for those with a known domain or an embedding.
    """

    def __init__(self, graph: Packed, informed: tf.Tensor) -> None:
        size = tf.size(informed)
        receivers, senders = tf.unstack(graph["edges"], 2, axis=1)
        self.say = tf.where(informed, 1.0, _UNINFORMED_SAY)
        weights = graph["weights"] * tf.gather(self.say, senders)
        self.support = tf.math.unsorted_segment_sum(weights, receivers, size)
        weights = tf.math.divide_no_nan(weights, tf.gather(self.support, receivers))
        self.mean = SparseMatrix(graph["edges"], weights, (size, size))
        there_and_back = weights * tf.gather(weights, counting_order(senders, size))
        self.returning = tf.math.unsorted_segment_sum(there_and_back, receivers, size)[:, None]
        self.witnesses = tf.cast(informed, tf.float32) * tf.minimum(self.support, 1.0)

    def around(self, guesses: tf.Tensor) -> list[tf.Tensor]:
        """[proteins, terms] means over a protein's neighbours, and over their other neighbours."""
        first = self.mean.times(guesses)
        second = tf.nn.relu(self.mean.times(first) - self.returning * guesses)
        return [first, second * (1 / tf.maximum(1 - self.returning, 1e-2))]

    def lifts(self, proteins: tf.Tensor, means: list[tf.Tensor], usual: tf.Tensor) -> tf.Tensor:
        """[means, pairs] log odds over the usual ones, drawn to 0 where ties are few or loose."""
        support = tf.gather(self.support, proteins)
        return (_log_odds(tf.stack(means)) - _log_odds(usual)) * (support / (support + 0.5))

    def usual(self, guesses: tf.Tensor, frequency: tf.Tensor) -> tf.Tensor:
        """[terms], the mean guess in the organism: what a random neighbour would have."""
        total = _weighted_sum(self.say, guesses) + PRIOR_PROTEINS * frequency
        return total / (tf.reduce_sum(self.say) + PRIOR_PROTEINS)

    def agreement(self, guesses: tf.Tensor, neighbours: tf.Tensor) -> tf.Tensor:
        """[terms], the correlation of a protein's guess with its neighbours' mean.

        This needs no labels, so it tells how much an unseen organism's network knows of a term.
        """
        count = tf.reduce_sum(self.witnesses)
        shares = tf.math.divide_no_nan(self.witnesses, count)
        own, theirs = (values - _weighted_sum(shares, values) for values in (guesses, neighbours))
        spread = _weighted_sum(shares, own * own) * _weighted_sum(shares, theirs * theirs)
        correlation = _weighted_sum(shares, own * theirs) * tf.math.rsqrt(spread + 1e-12)
        return (count * correlation + PRIOR_PROTEINS * _USUAL_AGREEMENT) / (count + PRIOR_PROTEINS)


def _log_odds(shares: tf.Tensor) -> tf.Tensor:
    return tf.math.log((shares + 0.01) / (1.02 - tf.minimum(shares, 1.0)))


def _weighted_sum(weights: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return tf.matmul(weights[None], values)[0]
