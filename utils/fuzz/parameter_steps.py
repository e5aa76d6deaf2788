"""The steps of a random model that leave work on parameters alone, for the upload."""

from extreme_steps import ExtremeSteps
from linalg_writer import Value
from random_inputs import spread


class ParameterSteps(ExtremeSteps):
    def normalized_product(self, x: Value) -> Value:
        """After a product, and along any axis, though only the product's channels fold."""
        x = self.random.choice([self.matrix_product, self.convolution, self.contraction])(x)
        if x.rank == 0:
            return x
        x = self.transposition(x) if self.chance(0.3) else x
        return self.batch_norm(x, self.random.choice([x.rank - 1, self.axis(x)]))

    def normalized_layer(self, x: Value) -> Value:
        """A residual branch that ends in a batch norm, or in a scale for each channel."""
        rows = self.as_rank(x, 2)
        if rows.shape[1] ** 2 > 2 * self.most_elements:
            return self.batch_norm(x, x.rank - 1)
        y = self.dense(rows, rows.shape[1])
        if self.chance(0.5):
            y = self.batch_norm(y, 1)
        else:
            y = self.combine("mulf", y, self.parameter(y.shape[1:], y.element, spread(0.5)))
        return self.combine("addf", x, self.shaped_as(y, x))

    def prepared_table(self, x: Value) -> Value:
        """Adds a table that some steps make of parameters."""
        outer = self.values, self.layer_weights
        table = self.parameter(x.shape[self.axis(x) :], x.element, spread(1))
        self.values, self.layer_weights = [table], self.own_parameter
        steps = [self.unary, self.binary, self.softmax, self.layernorm, self.feed_forward]
        for _ in range(self.random.randint(1, 3)):
            table = self.random.choice(steps)(table)
        self.values, self.layer_weights = outer
        return self.combine("addf", x, table)
