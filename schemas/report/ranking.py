"""Report fields of the ranking models. Latent scores are in standard deviations of the class."""

from marshmallow import Schema

from schemas.report.described_fields import choice, integer, number, one, texts
from schemas.report.estimate import EstimateField


class StudentRankingFields(Schema):
    place = integer("For rankings, the position in the aggregate ranking: the order of the mean ranks.")
    chance_first = number("The probability of being the best.")
    chance_top_three = number("The probability of being among the best three.")
    self_rank = number("The mean of the ranks that the author, or the team, gave their own work.")
    rank_without_self = number("The mean rank from a fit that leaves all self ranks out.")
    rank_uncorrected = number("The mean rank from a fit that takes self ranks at face value.")
    comparison_group = integer("Numbers the groups that no ranking connects; null if there is only one.")


class RankerFields(Schema):
    noise = EstimateField("The spread of this ranker's errors, in standard deviations of the class.")


class RankingChangeSchema(Schema):
    """How another treatment of the self ranks would change the aggregate ranking."""

    spearman = number("The rank correlation between the two rankings.")
    largest_move = number("The largest change in a mean rank, in places.")
    same_first = choice(["yes", "no", "too_close"], "Whether the same author comes first.")
    higher = texts("Who would stand clearly higher, largest move first.")
    lower = texts("Who would stand clearly lower, largest move first.")


class InstructorAgreementSchema(Schema):
    source = choice(["rankings", "grades"], "What the instructor gave. Neither enters the fit.")
    authors = integer("How many authors both the peers and the instructor judged.")
    spearman = number("The rank correlation of the aggregate ranking with the instructor's order.")
    borda_spearman = number("The same for the peers' Borda count, which for pairs is the win rate.")


class RankingSchema(Schema):
    """The rankers as a class, and what self ranks did to the ranking."""

    self_ranks = integer("Self ranks in the fit.")
    noise = EstimateField("The typical ranker's noise.")
    noise_spread = EstimateField("How much rankers differ: the standard deviation of their log noise.")
    self_bias_spread = EstimateField("The standard deviation of self-bias among equally proficient rankers.")
    self_bias_slope = EstimateField("The change in self-bias per standard deviation of proficiency.")
    without_self = one(RankingChangeSchema, "What removing the self ranks would change.")
    uncorrected = one(RankingChangeSchema, "Whose place self-bias would move if it were not corrected.")
    instructor = one(InstructorAgreementSchema, "Agreement with the instructor.")
