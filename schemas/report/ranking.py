"""Report fields of the ranking models. Latent scores are in standard deviations of the class."""

from typing import Annotated, Literal, TypedDict

from schemas.report.estimate import Estimate


class StudentRankingFields(TypedDict):
    place: Annotated[
        int | None, "For rankings, the position in the aggregate ranking: the order of the mean ranks."
    ]
    chance_first: Annotated[float | None, "The probability of being the best."]
    chance_top_three: Annotated[float | None, "The probability of being among the best three."]
    self_rank: Annotated[
        float | None, "The mean of the ranks that the author, or the team, gave their own work."
    ]
    rank_without_self: Annotated[float | None, "The mean rank from a fit that leaves all self ranks out."]
    rank_uncorrected: Annotated[float | None, "The mean rank from a fit that takes self ranks at face value."]
    comparison_group: Annotated[
        int | None, "Numbers the groups that no ranking connects; null if there is only one."
    ]


class RankerFields(TypedDict):
    noise: Annotated[
        Estimate | None, "The spread of this ranker's errors, in standard deviations of the class."
    ]


class RankingChangeJson(TypedDict):
    """How another treatment of the self ranks would change the aggregate ranking."""

    spearman: Annotated[float | None, "The rank correlation between the two rankings."]
    largest_move: Annotated[float | None, "The largest change in a mean rank, in places."]
    same_first: Annotated[Literal["yes", "no", "too_close"], "Whether the same author comes first."]
    higher: Annotated[list[str], "Who would stand clearly higher, largest move first."]
    lower: Annotated[list[str], "Who would stand clearly lower, largest move first."]


class InstructorAgreementJson(TypedDict):
    source: Annotated[Literal["rankings", "grades"], "What the instructor gave. Neither enters the fit."]
    authors: Annotated[int, "How many authors both the peers and the instructor judged."]
    spearman: Annotated[
        float | None, "The rank correlation of the aggregate ranking with the instructor's order."
    ]
    borda_spearman: Annotated[
        float | None, "The same for the peers' Borda count, which for pairs is the win rate."
    ]


class ClassNoiseFields(TypedDict):
    noise: Annotated[Estimate | None, "The typical ranker's noise."]
    noise_spread: Annotated[
        Estimate | None, "How much rankers differ: the standard deviation of their log noise."
    ]


class ClassSelfBiasFields(TypedDict):
    self_bias_spread: Annotated[
        Estimate | None, "The standard deviation of self-bias among equally proficient rankers."
    ]
    self_bias_slope: Annotated[
        Estimate | None, "The change in self-bias per standard deviation of proficiency."
    ]


class SelfRankFields(TypedDict):
    self_ranks: Annotated[int, "Self ranks in the fit."]
    without_self: Annotated[RankingChangeJson | None, "What removing the self ranks would change."]
    uncorrected: Annotated[
        RankingChangeJson | None, "Whose place self-bias would move if it were not corrected."
    ]


class RankingJson(ClassNoiseFields, ClassSelfBiasFields, SelfRankFields):
    """The rankers as a class, and what self ranks did to the ranking."""

    instructor: Annotated[InstructorAgreementJson | None, "Agreement with the instructor."]
