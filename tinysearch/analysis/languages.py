"""What tinysearch knows of each language's spelling, beyond what its stemmer does."""

# The accented letters that a language's stemmer reads. They lose their accents after stemming; all others,
# as in the German "Café", before.
NATIVE_LETTERS = {
    "arabic": "\u0622\u0623\u0625",
    "basque": "ñ",
    "catalan": "àáçèéìíïòóúü",
    "czech": "áčďéěíňóřšťúůýž",
    "danish": "åæø",
    "esperanto": "ĉĝĥĵŝŭ",
    "estonian": "äõöšüž",
    "finnish": "äåö",
    "french": "àâçèéêëîïôùû",
    "german": "äöü",
    "hungarian": "áéíóöőúüű",
    "irish": "áéíóú",
    "italian": "àáèéìíòóùú",
    "lithuanian": "ąčėęįšūųž",
    "norwegian": "åæø",
    "polish": "ąćęłńóśźż",
    "portuguese": "àáâãçéêíóôõú",
    "romanian": "âăîşșţț",
    "serbian": "ćčđšž",
    "spanish": "áéíñóúü",
    "swedish": "äåö",
    "turkish": "çğıöşü'",  # It cuts the endings of names at their apostrophe.
}

# The words that an apostrophe ties to the next.
ELISIONS = {
    "catalan": "d l m n s t",
    "french": "c d j l m n qu s t jusqu lorsqu puisqu quoiqu",
    "italian": "all c coll d dall dell gl l m nell quell quest s sull t tutt un v",
}


def language_of(stemmer: str) -> str:
    return {"porter": "english", "dutch_porter": "dutch"}.get(stemmer, stemmer)
