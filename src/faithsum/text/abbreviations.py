"""English abbreviations, in lower case and without their final period."""

from faithsum.text.lexicon import parse_word_set

# These precede a name or an example, so they do not end a sentence.
PREFIX_ABBREVIATIONS = parse_word_set(
    "mr mrs ms messrs dr prof rev sgt capt cpl lt cmdr pvt supt insp gov sen vs e.g i.e cf viz"
)
# These end a sentence only before a word such as "The".
ABBREVIATIONS = PREFIX_ABBREVIATIONS | {
    *parse_word_set("""fr sr jr st gen col maj adm rep pres det brig atty inc corp co ltd bros dept univ assn
    govt ave blvd rd mt ft
    a.m p.m u.s u.k u.n e.u d.c l.a n.y ph.d u.s.a a.k.a w.r.t i.i.d jan feb aug sept sep oct nov dec
    calif fla conn mich ariz colo okla tenn approx incl excl esp resp avg"""),
    *"abcdefghijklmnopqrstuvwxyz",
}
# These are also words or are often final, so they continue a sentence only before a number.
NUMBER_ABBREVIATIONS = parse_word_set(
    "no nos fig figs eq eqs eqn vol vols pp sec sect ch art para tab ref ext tel est ca rs mar apr jun jul"
)
# In a cased text, these continue a sentence only before a lower-case word or a parenthesis.
TRAILING_ABBREVIATIONS = parse_word_set("al etc est min max hr hrs yr yrs lb lbs oz sq pct mln bln plc llc")
# In title case, these start a sentence.
SENTENCE_STARTERS = parse_word_set("the he she it they we but in this that there his her however")
