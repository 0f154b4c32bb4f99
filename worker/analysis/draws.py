"""The posterior as an ArviZ NetCDF file, for whoever wants to check the report's statistics."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from schemas.review_set import Floats, ReviewSet
from stan_models.runtime.effort import CHAINS


@dataclass(frozen=True)
class Draws:
    values: Floats  # [draw, *dimensions], one chain after another
    dimensions: tuple[str, ...] = ()  # of student, reviewer, criterion and other_criterion


def netcdf(review_set: ReviewSet, posterior: Mapping[str, Draws]) -> bytes:
    import h5netcdf  # only the command line's --draws needs these
    import h5py

    criteria = [criterion.id for criterion in review_set.rubric]
    labels = {
        "student": review_set.authors,
        "reviewer": review_set.reviewers,
        "criterion": criteria,
        "other_criterion": criteria,
    }
    length = len(posterior["proficiency"].values) // CHAINS
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        group = file.create_group("posterior")
        group.attrs.update(
            inference_library="peerlens",
            inference_library_version=version("peerlens"),
            model=review_set.model,
        )
        for name, size in (("chain", CHAINS), ("draw", length)):
            group.dimensions[name] = size
            group.create_variable(name, (name,), data=np.arange(size))
        for name, draws in posterior.items():
            if not draws.values.size:  # NetCDF would take an empty dimension for an unlimited one
                continue
            for dimension in draws.dimensions:
                if dimension not in group.dimensions:
                    group.dimensions[dimension] = len(labels[dimension])
                    names = np.array(labels[dimension], dtype=object)
                    group.create_variable(dimension, (dimension,), dtype=h5py.string_dtype(), data=names)
            chains = draws.values.reshape(CHAINS, length, *draws.values.shape[1:])
            group.create_variable(name, ("chain", "draw", *draws.dimensions), data=chains)
    return content.getvalue()
