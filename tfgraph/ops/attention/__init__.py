"""Graph attention as sparse products, with no [edges, heads, width] tensor on the CSR path.

An edge j -> i weighs p = exp(leaky_relu(s_j + r_i) - shift_i). P holds the p's, and Q those times
the slope of the LeakyReLU; A and B are P and Q after dropout. With g the gradient of the result
divided by rowsum(P), and c = rowsum(g * result):

    result = A z / rowsum(P)
    dz = A'g,    ds = rowsum(z * B'g) - Q'c,    dr = rowsum(g * Bz) - c * rowsum(Q)

Self-loops are left out of the matrices and added as a dense term.

Shapes are those of one head. Outside the CSR path all heads may go at once, on an axis after the
nodes or edges.
"""

from tfgraph.ops.attention.attend import attend, attention_weights

__all__ = ["attend", "attention_weights"]
