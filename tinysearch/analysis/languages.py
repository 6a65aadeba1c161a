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

# Common endings that stemming cuts or alters. A prefix that stops inside one is completed with it, to learn
# the stem. They are used only in queries, so changing them leaves indexes valid.
ENDINGS = {
    "danish": "ede ende ene ens er erne ernes et ets hed heden heder ig lig ligt else elser",
    "dutch": """
        baar bare de den en end ende er ere es heden heid ig ige ing ingen isch ische lijk lijke ste te ten
    """,
    "english": """
        's ability able ably al alism ality alization alize ally ance ancy ant ate ately ation ational ative
        ator bbing bility dding ed edly ement ence ency ent ential ently er ffing ful fully fulness gging
        ibility ible ibly ic ical ically icate ication icity ies iness ing ingly ion ional ionally ism ity
        ive ively iveness ivity ization ize izer ly ment mming ness nning ogist ogy ous ously ousness pping
        rring tting ying
    """,
    "finnish": """
        aan een ien iin ille illa illä ilta iltä issa issä ista istä iden ksi lla lle llä lta ltä mme nen
        nne nsa nsä ssa ssä sta stä
    """,
    "french": """
        able aient ais ait ance ant ante ateur ation atrice aux ée ées ement emment amment ence er era erai
        eraient erait erez erons eront èrent euse eux ez ible ière iez if ion ions ique ir ira isme issant
        isse issement issent issons iste ité ive logie ment usion ution
    """,
    "german": """
        em en end ende enden er erin erinnen ern es est heit ig ige ik isch keit lich liche nisse ung ungen
    """,
    "italian": """
        abile amente amento ando ano ante anza are arono ata ate ato atore atrice ava avano azione ebbe emo
        endo enza eranno ere eva iamo ibile iche ico imento ire isce iscono ismo ista ità ito ivo logia
        mente ono oso uto uzione
    """,
    "norwegian": "ane ede ende ene ens er ere es est et het heten heter ig lig else elser",
    "portuguese": """
        ação ações ada ado ador adora am amente amento amos ância ando ante ar aram aria asse ava ável eira
        em emos ência endo er eram eza ico idade ido imento indo ir iram ismo ista ível ivo logia mente oso
        ou
    """,
    "russian": """
        ав ала али ало ами ать ах ая ев его ее ей ейший ем ему ение енный ет ете ешь ие ием ий ила или им
        ими ит ите ить их ишь ия иями ов ого ое ой ом ому ость ся ться тся ует ую ующий ые ый ым ыми ых ют
        ющий ям ями ях яя
    """,
    "spanish": """
        aba aban able ación aciones ada ado ador adora amente amiento amos an ancia ando ante anza ar ará
        aría aron arse emos en encia er ería es ía ían ible ico idad ido iendo ieron imiento imos ió ir ismo
        ista ivo logía mente os oso ución
    """,
    "swedish": """
        ade ande ar are arna arnas ast aste at en ens er erna ernas et het heten heter ig lig or orna
    """,
}


def language_of(stemmer: str) -> str:
    return {"porter": "english", "dutch_porter": "dutch"}.get(stemmer, stemmer)
