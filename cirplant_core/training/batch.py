"""One batch of pairs through the network, to the loss that the recipe names."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..composers.checkpoint import TrainedComposer
from .examples import NONE, Examples
from .losses import batch_softmax, six_triplets, soft_triplet, two_way_triplet
from .recipes import Loss, Recipe

_NOISE_SAMPLE = 4096  # Images whose spread sets the size of the noise.


def batch_loss(
    composer: TrainedComposer, examples: Examples, rows: list[int], recipe: Recipe
) -> Tensor:
    return _LOSSES[recipe.loss](_Batch(composer, examples, rows, recipe))


class _Batch:
    """A seed gives the same weights only while random numbers are drawn in this order."""

    def __init__(
        self, composer: TrainedComposer, examples: Examples, rows: list[int], recipe: Recipe
    ) -> None:
        self.network, self.examples, self.rows = composer.network, examples, rows
        self.recipe, self.device = recipe, examples.features.device
        self.references, self.targets = examples.references[rows], examples.targets[rows]
        self.distractors = examples.distractors[rows]
        self.given = self._given_images()
        tokens, mask = composer.tokens([examples.sentences[row] for row in rows])
        mask = mask.masked_fill(torch.rand(mask.shape, device=self.device) < recipe.word_dropout, 0)
        mask[:, 0] = 1
        self.noise = None
        if recipe.feature_noise:
            self.noise = recipe.feature_noise * examples.features[:_NOISE_SAMPLE].std(dim=0)
        self.queries = self.network(self._seen(self.given), tokens, mask)

    def _given_images(self) -> Tensor:
        """The references, or what stands in for them."""
        if self.network.config.architecture == "random-image-text":
            return torch.randint_like(self.references, len(self.examples.features))
        draws = torch.rand(self.distractors.shape, device=self.device)
        chosen = draws.masked_fill(self.distractors == NONE, 0).argmax(dim=1)
        other = self.distractors.gather(1, chosen[:, None])[:, 0]
        swap = torch.rand(len(self.rows), device=self.device) < self.recipe.swap_reference
        return torch.where(swap & (other != NONE), other, self.references)

    def _seen(self, images: Tensor) -> Tensor:
        features = self.examples.features[images]
        return (
            features if self.noise is None else features + self.noise * torch.randn_like(features)
        )

    def _candidates(self, images: Tensor) -> Tensor:
        return self.network.candidates(self._seen(images))

    def triplet(self) -> Tensor:
        """One negative for each pair: the target of another in the batch."""
        scale, shift = self.network.scale, int(torch.randint(1, max(2, len(self.rows)), ()))
        points, squared = (
            scale * self._candidates(self.targets),
            self.network.config.distance == "squared",
        )
        losses = soft_triplet(scale * self.queries, points, points.roll(shift, 0), squared=squared)
        return losses.masked_fill(self.targets == self.targets.roll(shift), 0).mean()

    def six_triplets(self) -> Tensor:
        scale, positives = self.network.scale, [self.examples.positives[row] for row in self.rows]
        images = self.targets.new_tensor([image for own in positives for image in own])
        points = scale * self._candidates(torch.cat([self.targets, images]))
        targets, *near = points.split([len(self.rows), *map(len, positives)])
        return six_triplets(scale * self.queries, targets, near)

    def batch_softmax(self) -> Tensor:
        scale, targets = self.network.scale, self._candidates(self.targets)
        same = self.targets == self.targets[:, None]
        with torch.autocast(self.device.type, enabled=False):
            return batch_softmax(scale * self.queries, scale * targets, same)

    def two_way_triplet(self) -> Tensor:
        depths, targets = len(self.network.config.features.maps), self._candidates(self.targets)
        same = self.targets == self.targets[:, None]
        by_depth = zip(self.queries.chunk(depths, 1), targets.chunk(depths, 1), strict=True)
        with torch.autocast(self.device.type, enabled=False):
            return torch.stack([two_way_triplet(*each, same) for each in by_depth]).sum()

    def softmax(self) -> Tensor:
        """A softmax over many images, and a second over the pair's own subset."""
        targets, distractors, recipe = self.targets, self.distractors, self.recipe
        drawn = torch.randperm(len(self.examples.features), device=self.device)
        wrong = distractors[distractors != NONE]
        pool = torch.cat([drawn[: recipe.drawn_negatives], targets, wrong]).unique()
        candidates = self._candidates(pool)
        with torch.autocast(self.device.type, enabled=False):
            logits = self.queries @ candidates.T / recipe.temperature
        stand_in = (pool == self.given[:, None]) & (pool != targets[:, None])
        logits = logits.masked_fill((pool == self.references[:, None]) | stand_in, -1e4)
        answers = torch.searchsorted(pool, targets)
        columns = torch.cat([answers[:, None], torch.searchsorted(pool, distractors)], dim=1)
        absent = torch.cat([torch.zeros_like(distractors[:, :1]), distractors], dim=1) == NONE
        in_subset = logits.gather(1, columns).masked_fill(absent, -1e4)
        subset_loss = cross_entropy(in_subset, torch.zeros_like(answers))
        return cross_entropy(logits, answers) + recipe.subset_loss * subset_loss


_LOSSES: dict[Loss, Callable[[_Batch], Tensor]] = {
    "triplet": _Batch.triplet,
    "six-triplets": _Batch.six_triplets,
    "softmax": _Batch.softmax,
    "batch-softmax": _Batch.batch_softmax,
    "two-way-triplet": _Batch.two_way_triplet,
}
