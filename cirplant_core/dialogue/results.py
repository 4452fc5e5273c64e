"""What was last shown at a step, which is stored so that it need not be ranked again."""

from pydantic import BaseModel

from .picture import Picture


class Contenders(BaseModel):
    """The likeliest pictures. With these, suggesting needs no new ranking."""

    places: list[int] = []  # Rows of the index that the results' basis names.
    log_odds: list[float] = []


class Results(BaseModel):
    pictures: list[Picture] = []
    scores: list[float] = []
    basis: str = ""  # A digest of all that the ranking depended on. Empty if that is not known.
    asked: int = 0  # How many were asked for, which is more than were found while indexing.
    has_more: bool = True
    declined: int = 0  # How many pictures had been declined, and so were left out.
    notices: list[str] = []
    tally: str = ""  # What the filter leaves.
    named: int = 0  # How many of the first pictures have a label that was named.
    contenders: Contenders = Contenders()
