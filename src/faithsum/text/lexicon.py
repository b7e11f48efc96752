"""English word lists for the rules. Entries have the form of `Word.key`."""


def parse_word_set(words: str) -> frozenset[str]:
    """Parse a word list.

    Args:
        words: Words separated by whitespace.

    Returns:
        The set of the words.
    """
    return frozenset(words.split())


# Frequent function words of other languages in the Latin script, except those that occur in English news.
FOREIGN_WORDS = parse_word_set(
    """le les des du et est une dans pour qui que sur pas avec au aux ont été el los las del y en una por con
    para se fue es der das und ist nicht mit ein eine einen dem den von zu im auf für wurde hat sich il che di
    della è non sono gli het een van niet op zijn os não uma em foi com da och att är på som og er ikke til w
    z się nie na jest ve bir bu için yang dan dengan ja oli de la yn mae ac ei wedi
    un après ce cette ses par elle más su lo como nach bei sind aus"""
)
# The key of the token that a summarizer with a fixed vocabulary generates for an out-of-vocabulary word.
UNKNOWN_WORD_KEY = "unk"

TITLES = parse_word_set(
    """mr mrs ms miss dr prof professor sir dame lord lady president prime minister secretary senator sen rep
    gov governor mayor judge justice chief general gen sgt det insp supt pc captain capt rev jr sr"""
)
MALE_PRONOUNS = parse_word_set("he him his himself")
FEMALE_PRONOUNS = parse_word_set("she her hers herself")
GENDERED_PRONOUNS = MALE_PRONOUNS | FEMALE_PRONOUNS
MALE_NOUNS = parse_word_set(
    """mr sir lord man boy father dad son brother husband boyfriend uncle nephew grandfather grandson king
    prince duke widower businessman spokesman policeman schoolboy"""
)
FEMALE_NOUNS = parse_word_set(
    """mrs ms dame lady woman girl mother mum mom daughter sister wife girlfriend aunt niece grandmother
    granddaughter queen princess duchess widow actress businesswoman spokeswoman policewoman schoolgirl"""
)
# Other nouns for a person are detected by their suffixes.
PERSON_NOUNS = parse_word_set(
    """baby child teen youth old person suspect victim star boss coach chief judge mp pope nurse pilot chef
    model fan friend pupil jockey athlete captain guard ace legend champion veteran head host witness couple
    criminal official surgeon secretary deputy general rookie icon tycoon heir millionaire billionaire dog
    cat horse cop thief priest bishop monk nun poet architect expert aide guide cook clerk vet"""
)
PERSON_ENDINGS = ("er", "or", "ist", "man", "ian", "ant", "ent", "ee", "ive", "ate")
# Other nouns that name a speaker before a colon, as in "Police: Two were hurt".
SOURCE_NOUNS = parse_word_set("police source report study poll survey court family agency authorities media")

WEEKDAYS = parse_word_set("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = parse_word_set("january february march april may june july august september october november december")
TIME_UNITS = parse_word_set(
    """second seconds minute minutes hour hours day days week weeks month months year years decade decades
    century centuries am pm"""
)
PERIODS = parse_word_set("week weekend month year season summer winter spring autumn night") | WEEKDAYS

_ZERO_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty"""
_TENS = "thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_ZERO_TO_TWENTY.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 3)},
    **ORDINALS,
    "dozen": 12,
}
SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
SHORT_SCALES = {"k": 1e3, "m": 1e6, "bn": 1e9, "tn": 1e12}
# The numbers that a word implies.
IMPLIED_NUMBERS = {"both": 2, "pair": 2, "couple": 2, "twice": 2, "double": 2, "brace": 2, "trio": 3}

# Equivalent names and demonyms that share too few letters to be matched by spelling.
ALIASES = [
    parse_word_set(group)
    for group in (
        "us usa america american americans states",
        "uk britain british briton britons gb kingdom",
        "england english",
        "wales welsh",
        "scotland scottish scots scot",
        "ireland irish",
        "france french",
        "spain spanish spaniard",
        "netherlands holland dutch dutchman",
        "denmark danish dane",
        "switzerland swiss",
        "poland polish",
        "finland finnish",
        "greece greek",
        "norway norwegian",
        "philippines filipino",
        "thailand thai",
        "eu europe european",
        "isis isil islamic",
    )
]
# These words are ignored when names are compared.
GENERIC_NAME_WORDS = parse_word_set(
    """city town county united fc club inc corp co ltd plc group company party university river st mount
    islands island republic great"""
)
