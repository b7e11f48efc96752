"""English words that carry no content, in lower case."""

_WORDS = """a an the this that these those some any each every all both either neither no not n't nor and or but
    if then than so as because while although though when where which who whom whose what why how of in on at
    by for with from to into onto over under about after before between during through against among up down
    out off is are was were be been being am has have had having do does did will would shall should can could
    may might must i me my we us our you your he him his she her hers it its they them their himself herself
    itself themselves there here also just very more most such only own same other too now 's 're 've 'll 'd
    'm s"""
FUNCTION_WORDS = frozenset(_WORDS.split())
