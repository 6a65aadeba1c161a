"""The words that rank a query's matches but make none: articles, pronouns, auxiliaries and such.

Documents keep them, so changing a list leaves indexes valid.
"""

STOP_WORDS = {
    "arabic": """
        أن أو أي أين أيضا إذا إلى إن الذي الذين التي الى ان او اي بعد بها به بين تكون تلك تم ثم حتى حيث ذلك
        على عن عند عندما غير فقد في فيه فيها قبل قد كان كانت كل كم كما كيف لا لدى لقد لكن لم لماذا لن له لها
        ما ماذا متى مع من منذ منها نحن هذا هذه هل هم هناك هو هي و وفي وقد وكان ولا ومن وهو وهي يكون
    """,
    "catalan": """
        a al als amb aquell aquella aquest aquesta aquestes aquests com de del dels el ell ella ells els em
        en entre era és es està et ha han hi ho i ja jo la les li més meu ni no o on però per perquè qual
        quan que què qui quin quina se sense ser seu seva si sobre són també un una unes uns va van
    """,
    "czech": """
        a aby ale ani až by byl byla byli bylo být co do ho i jak jaká jaké jaký jako je jeho jejich její jen
        ještě již jsem jsme jsou jste k kde kdo kdy když ke která které kteří který mezi na nad ne nebo není
        o od on ona oni po pod pro proč před při s se si tak také ten tento to toho tom u už v ve z za ze že
    """,
    "danish": """
        af alle alt anden at blev blive bliver da de dem den denne der deres det dette dig din disse dog du
        efter eller en end er et for fra ham han hans har havde have hende hendes her hos hun hvad hvem
        hvilke hvilken hvis hvor hvordan hvorfor i ikke ind jeg jer kan kunne man med meget men mig min mod
        når noget nogle nu og også om op os over på selv sig sin sine skal skulle som så til ud under var ved
        vi vil ville være været
    """,
    "dutch": """
        aan al alles als ben bij daar dan dat de deze die dit doch doen door dus een en er geen geweest haar
        had heb hebben heeft hem het hier hij hoe hun iets ik in is je jij kan kon kunnen maar me meer men
        met mij mijn moet na naar niet niets nog nu of om omdat onder ons ook op over te tegen toch toen tot
        uit uw van veel voor waar waarom wanneer want waren was wat we welke werd wie wij wil worden wordt
        zal ze zelf zich zij zijn zo zou
    """,
    "english": """
        a about above after again against all also am an and any anyone anything are aren't as at be because
        been before being below between both but by can can't cannot could couldn't did didn't do does
        doesn't doing don't down during each either else few for from further had hadn't has hasn't have
        haven't having he he's her here hers herself him himself his how however i i'd i'll i'm i've if in
        into is isn't it it's its itself just let's may me might more most must my myself neither no nor not
        of off on once only onto or other ought our ours ourselves out over own same shall she she's should
        shouldn't so some such than that that's the their theirs them themselves then there there's these
        they they're they've this those though through thus to too under until up upon very was wasn't we
        we're we've were weren't what what's when where where's whether which while who who's whom whose why
        will with within won't would wouldn't yet you you're you've your yours yourself yourselves
    """,
    "finnish": """
        ei eivät en et että he heidän hän hänen ja jo joka jonka jos jotka kanssa kuin kuka kun koska me
        meidän miksi mikä milloin minun minä missä miten mitkä mitä mukaan mutta myös ne niiden niin noin nyt
        nämä ole olemme olen olet oli olisi olivat olla ollut on ovat se sekä sen siinä siitä sinun sinä sitä
        tai te tuo tämä tämän tässä vaan vai vaikka
    """,
    "french": """
        à ai as au aux avaient avait avec avez avoir avons c'est ce ceci cela celle celui ces cet cette comme
        comment d'un d'une dans de des donc dont du elle elles en es est et étaient était être eu eux il ils
        j'ai je la le les leur leurs lui ma mais me même mes moi mon n'est ne ni nos notre nous on ont ou où
        par pas pour pourquoi qu'elle qu'est qu'il quand que quel quelle quelles quels qui quoi sa sans se
        sera ses si soit sommes son sont suis sur ta te tes toi ton tu un une vos votre vous y
    """,
    "german": """
        aber alle als also am an auch auf aus bei bin bis bist da damit dann das dass dein deine dem den denn
        der des dich die dies diese diesem diesen dieser dieses dir doch dort du durch ein eine einem einen
        einer eines er es euch für gegen habe haben hat hatte hatten hier ich ihm ihn ihnen ihr ihre im in
        ins ist kann kein keine können man mein meine mich mir mit muss nach nicht noch nun nur ob oder ohne
        sehr sein seine sich sie sind so soll über um und uns unser unter vom von vor wann war waren warum
        was weil welche welcher welches wenn wer werden wie wir wird wo wurde wurden zu zum zur zwischen
    """,
    "greek": """
        αλλά αν ανά από αυτά αυτές αυτή αυτό αυτοί αυτός για γιατί δε δεν εάν είναι είχε ένα ένας ενός έχει
        έχουν η ή ήταν θα και κατά με μετά μη μην μια μία μου να ο οι όπως όταν ότι ποια ποιες ποιο ποιοι
        ποιος πόσο πότε που πού προς πως πώς σε στα στη στην στις στο στον στους τα τη την της τι τις το τον
        του τους των ως
    """,
    "hindi": """
        अपना अपनी अपने इन इस इसका इसके इसमें उन उनका उनके उस उसके एक और कब कर करता करते करना करने कहाँ का कि
        किया किस किसने किसी की कितने कुछ के कैसे को कोई कौन क्या क्यों गई गए गया जब जाता जो तक तथा तो था थी
        थे द्वारा नहीं ने पर भी में यह यहाँ या ये रहा रहे लिए लेकिन वह वे सकता साथ से ही हुआ हुई हुए है हैं
        हो होता होती
    """,
    "hungarian": """
        a aki akik akkor által amely amelyek ami amikor az azt csak de egy el én és ez ezt fel ha hogy hogyan
        hol is ki között le lehet lesz már meg még mely melyik mert mi miért mikor milyen mint mit nem ő ők
        pedig sem szerint után vagy van vannak volt voltak
    """,
    "indonesian": """
        ada adalah akan antara apa apakah atau bagaimana bagi bahwa berapa bisa dalam dan dapat dari dengan
        di dia ia ini itu jika juga kami kapan karena ke kepada kita mana mengapa mereka oleh pada para saat
        saja saya sebagai sebuah siapa suatu sudah telah tentang tersebut tetapi tidak untuk yaitu yang
    """,
    "italian": """
        a abbiamo ad agli ai al alla alle allo anche avere aveva che chi ci come con cosa cui da dagli dai
        dal dalla dalle degli dei del della delle dello di dove e è ed era erano essere fra gli ha hai hanno
        ho i il in io la le lei li lo loro lui ma mi mia mio ne negli nei nel nella nelle noi non nostro o
        per perché più quale quali quando quella quello questa queste questi questo se si sia siamo sono su
        sua sue sui sul sulla suo suoi ti tra tu tua tuo un una uno vi voi
    """,
    "norwegian": """
        alle at av bare ble bli blir da de deg dem den denne der deres det dette din disse du eller en enn er
        et etter for fra før ha hadde ham han hans har henne hennes her hun hva hvem hvilke hvilken hvis hvor
        hvordan hvorfor i ikke inn jeg kan kunne man med meg mellom men min mot noe noen nå når og også om
        opp oss over på seg selv sin sine skal skulle som så til ut var ved vi vil ville være vært å
    """,
    "persian": """
        آن آنها آیا از است اگر اما او این با باید بر برای به بود تا چرا چگونه چه چیست خود دارد در را شد شده
        شود کجا کدام کرد کند که ما من می نیز و ها های هر هستند هم یا یک
    """,
    "polish": """
        a aby ale bez bo by być był była było były co czy dla dlaczego do gdy gdzie go i ich jak jaka jaki
        jakie jako jego jej jest już kiedy kto która które który lub ma między na nad nie o od on ona oraz po
        pod przed przez przy są się ta tak także te tego tej ten to tym u w we z za ze że
    """,
    "portuguese": """
        a à ao aos aquela aquele as às até com como da das de dela dele depois do dos e é ela elas ele eles
        em entre era eram essa esse esta está estão este eu foi foram há isso isto já lhe mais mas me mesmo
        meu minha muito na não nas nem no nos nós nossa nosso num numa o onde os ou para pela pelas pelo
        pelos por porque quais qual quando que quem são se sem ser seu seus só sua suas também te tem têm ter
        tinha tu um uma você
    """,
    "romanian": """
        a acea acel această acest aceste al ale are au că ca când care cât câte ce cea cel cele cine cu cum
        dacă dar de despre din după ea ei el era este eu fi fost îi îl în între la le lor lui mai nu o pe
        pentru prin sa să sau se și şi sunt un unde unei unui
    """,
    "russian": """
        а без бы был была были было быть в вам вас во вот все всё вы где да для до его ее её ей если есть еще
        ещё же за зачем и из или им их к как какая какие какой ко когда кто ли меня мне мой мы на над нам нас
        не него нее нет ни них но ну о об он она они оно от по под почему при про с себя со так также там
        тебя то того тоже только том тот ты у уже чем через что чтобы эта эти это этого этом этот я
    """,
    "spanish": """
        a al algo ante como cómo con contra cual cuál cuáles cuando cuándo de del desde donde dónde durante e
        el él ella ellas ellos en entre era eran es esa esas ese eso esos esta está están estar estas este
        esto estos fue fueron ha había han hasta hay he la las le les lo los más me mi mí mis muy ni no nos
        nosotros nuestra nuestro o otra otro para pero por porque que qué quien quién se ser si sin sobre son
        soy su sus también te tiene tienen todo todos tu tú tus un una unas uno unos y ya yo
    """,
    "swedish": """
        alla allt att av blev bli blir de dem den denna deras dess dessa det detta dig din du där då efter
        eller en er ett från för ha hade han hans har henne hennes hon honom hur här i inom inte jag kan
        kunde man med mellan men mig min mot mycket nu när någon något några och om oss på sig sin sina sitt
        ska skulle som så till under upp ur ut utan vad var vara varför varit vem vi vid vilka vilken vilket
        är över
    """,
    "turkish": """
        ama ancak bazı ben beri bir biri birkaç biz bu buna bunu bunun çok çünkü da daha de değil diye en
        gibi göre hangi hangisi hem hep her hiç için ile ise kaç kadar ki kim kimdi kimdir mı mi mu mü nasıl
        ne neden nedir nelerdir nerede neydi niçin o olan olarak oldu olduğu olduğunu onlar onu onun sen siz
        şey şu tarafından tüm ve veya ya yani
    """,
}
