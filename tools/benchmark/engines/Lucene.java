// Lucene, answering the requests that worker.py answers for the Python engines: one JSON object a line.
// The query cache is off, top-k prunes from the first hit, and ids come from an array in memory.

import static org.apache.lucene.util.automaton.Operations.DEFAULT_DETERMINIZE_WORK_LIMIT;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.cjk.CJKAnalyzer;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.ParseException;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.BytesRef;

public class Lucene {
  static final ObjectMapper JSON = new ObjectMapper();
  static final float TITLE_WEIGHT = 2;
  static final int COMPARED = 100;
  // Quicker than blending the words' statistics, or than one SynonymQuery of them.
  static final MultiTermQuery.RewriteMethod RANKED = MultiTermQuery.SCORING_BOOLEAN_REWRITE;
  static final Query NOTHING = new BooleanQuery.Builder().build();
  static final Map<Integer, Search> OPENED = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    IndexSearcher.setMaxClauseCount(1 << 20);
    var requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = requests.readLine()) != null; ) {
      JsonNode request = JSON.readTree(line);
      var reply = new HashMap<String, Object>();
      int slot = request.path("slot").asInt();
      long start = System.nanoTime();
      switch (request.get("action").asText()) {
        case "write" -> write(request.get("job"));
        case "delete" -> delete(request);
        case "compact" -> compact(request);
        case "open" -> {
          Search previous = OPENED.put(slot, new Search(request.get("job")));
          if (previous != null) previous.reader.close();
        }
        case "run" -> reply.putAll(OPENED.get(slot).run(strings(request.get("queries"))));
        default -> throw new IllegalArgumentException(line);
      }
      reply.putIfAbsent("seconds", (System.nanoTime() - start) / 1e9);
      System.out.println(JSON.writeValueAsString(reply));
    }
  }

  static String[] strings(JsonNode array) throws IOException {
    return JSON.treeToValue(array, String[].class);
  }

  static FSDirectory directory(JsonNode job) throws IOException {
    return FSDirectory.open(Path.of(job.get("index").asText()));
  }

  static Analyzer analyzer(JsonNode job) {
    return switch (job.path("layout").path("analysis").asText()) {
      case "stemming" -> new EnglishAnalyzer(CharArraySet.EMPTY_SET);
      case "english" -> new EnglishAnalyzer();
      case "chinese" -> new CJKAnalyzer();
      default -> new WhitespaceAnalyzer();
    };
  }

  static IndexWriter writer(JsonNode job, boolean merge) throws IOException {
    var config = new IndexWriterConfig(analyzer(job));
    // Merging only neighbours keeps the documents of a search index, and so its ties, in corpus order.
    MergePolicy policy = job.path("one_segment").asBoolean() ? new LogByteSizeMergePolicy() : new TieredMergePolicy();
    policy.setNoCFSRatio(0);
    config.setMergePolicy(merge ? policy : NoMergePolicy.INSTANCE).setRAMBufferSizeMB(256);
    // A compound file costs a copy, but saves a tiny commit most of its fsyncs.
    return new IndexWriter(directory(job), config.setUseCompoundFile(job.path("commit_every").asInt() == 1));
  }

  static void write(JsonNode job) throws Exception {
    int threads = job.get("threads").asInt();
    try (var writer = writer(job, job.get("merge").asBoolean());
        var lines = Files.newBufferedReader(Path.of(job.get("documents").asText()));
        var pool = Executors.newFixedThreadPool(threads)) {
      Callable<Integer> task = () -> addAll(writer, lines, job);
      for (var done : pool.invokeAll(Collections.nCopies(threads, task))) done.get();
      if (job.get("one_segment").asBoolean()) writer.forceMerge(1);
    }
  }

  static int addAll(IndexWriter writer, BufferedReader lines, JsonNode job) throws IOException {
    var store = job.get("layout").get("stored").asBoolean() ? Field.Store.YES : Field.Store.NO;
    boolean replace = job.get("replace").asBoolean();
    int commitEvery = job.get("commit_every").asInt(), added = 0;
    for (String line; (line = lines.readLine()) != null; ) {
      var document = new Document();
      String id = null;
      try (JsonParser parser = JSON.createParser(line)) {
        parser.nextToken();
        for (String name; (name = parser.nextFieldName()) != null; ) {
          parser.nextToken();
          switch (name) {
            case "id" -> {
              document.add(new StringField(name, id = parser.getText(), store));
              document.add(new NumericDocValuesField("serial", Long.parseLong(id)));
            }
            case "number" -> document.add(new LongField(name, parser.getLongValue(), store));
            case "tag", "band" -> document.add(new KeywordField(name, parser.getText(), store));
            case "tenant", "label" -> document.add(new KeywordField(name, parser.getText(), Field.Store.NO));
            case "brand", "category" -> document.add(new KeywordField(name, parser.getText(), store));
            case "year" -> addNumber(document, name, parser.getLongValue());
            case "price" -> addNumber(document, name, Double.doubleToLongBits(parser.getDoubleValue()));
            case "stock" -> addNumber(document, name, parser.getBooleanValue() ? 1 : 0);
            case "added" -> addNumber(document, name, java.time.Instant.parse(parser.getText()).toEpochMilli());
            case "author", "post" -> addNested(document, name, parser);
            default -> document.add(new TextField(name, parser.getText(), store));
          }
        }
      }
      if (replace) writer.updateDocument(new Term("id", id), document);
      else writer.addDocument(document);
      added++;
      if (commitEvery > 0 && added % commitEvery == 0) writer.commit();
    }
    return added;
  }

  // A column alone serves filters, sorts and facets, and is quicker to write than points are.
  static void addNumber(Document document, String name, long number) {
    document.add(NumericDocValuesField.indexedField(name, number));
    document.add(new StoredField(name, number));
  }

  static void addNested(Document document, String path, JsonParser parser) throws IOException {
    switch (parser.currentToken()) {
      case START_OBJECT -> {
        for (String key; (key = parser.nextFieldName()) != null; ) {
          parser.nextToken();
          addNested(document, path + "." + key, parser);
        }
      }
      case START_ARRAY -> {
        while (!parser.nextToken().isStructEnd()) addNested(document, path, parser);
      }
      case VALUE_NUMBER_INT -> addNumber(document, path, parser.getLongValue());
      default -> {
        document.add(new TextField(path, parser.getText(), Field.Store.YES));
        if (path.startsWith("author")) document.add(new SortedDocValuesField(path, new BytesRef(parser.getText())));
      }
    }
  }

  static void delete(JsonNode request) throws IOException {
    try (var writer = writer(request, false)) {
      for (JsonNode id : request.get("ids")) writer.deleteDocuments(new Term("id", id.asText()));
    }
  }

  static void compact(JsonNode request) throws IOException {
    try (var writer = writer(request, true)) {
      writer.forceMerge(1);
    }
  }

  static class Search {
    final DirectoryReader reader;
    final IndexSearcher searcher;
    final QueryParser parser;
    final String kind;
    final boolean counting, analyzed;
    final JsonNode argument;
    final String[] fields;
    final int k;
    final int[] ids;

    Search(JsonNode job) throws IOException {
      reader = DirectoryReader.open(directory(job));
      searcher = new IndexSearcher(reader);
      searcher.setQueryCache(null);
      parser = new QueryParser("text", analyzer(job));
      analyzed = !(parser.getAnalyzer() instanceof WhitespaceAnalyzer);
      counting = job.get("kind").asText().startsWith("count ");
      kind = job.get("kind").asText().replace("count ", "");
      argument = job.get("argument");
      fields = strings(job.get("layout").get("fields"));
      k = Math.min(job.get("k").asInt(), reader.maxDoc());
      ids = new int[reader.maxDoc()];
      var serials = MultiDocValues.getNumericValues(reader, "serial");
      while (serials.nextDoc() < ids.length) ids[serials.docID()] = (int) serials.longValue();
    }

    Map<String, Object> run(String[] queries) throws IOException, ParseException {
      var each = new double[queries.length];
      var answers = new Object[queries.length];
      for (int n = 0; n < queries.length; n++) {
        long start = System.nanoTime();
        answers[n] = answer(query(queries[n]));
        each[n] = (System.nanoTime() - start) / 1e9;
        if (answers[n] instanceof int[] all && all.length > COMPARED) answers[n] = Arrays.copyOf(all, COMPARED);
      }
      // Other threads' processor time is nearly all the JIT's, and unlike its own timer it shows work in progress.
      long all = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
      double compiling = (all - ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime()) / 1e9;
      return Map.of("seconds", Arrays.stream(each).sum(), "each", each, "answers", answers, "compiling", compiling);
    }

    Query word(String word) {
      if (fields.length == 1) return new TermQuery(new Term(fields[0], word));
      var combined = new CombinedFieldQuery.Builder(word);
      for (String field : fields) combined.addField(field, field.equals("title") ? TITLE_WEIGHT : 1);
      return combined.build();
    }

    Query words(String text, Occur occur) {
      var builder = new BooleanQuery.Builder();
      for (String word : text.split(" ")) builder.add(word(word), occur);
      return builder.build();
    }

    /** The words in each field on its own, as clauses that may match. */
    BooleanQuery.Builder inFields(String text, String... names) {
      var builder = new BooleanQuery.Builder();
      for (String name : names) {
        for (String word : text.split(" ")) {
          Query term = new TermQuery(new Term(name, word));
          builder.add(name.equals("title") ? new BoostQuery(term, TITLE_WEIGHT) : term, Occur.SHOULD);
        }
      }
      return builder;
    }

    /** Words, a tab, and the values of a column or the bounds of a range. */
    Query filtered(String query) {
      int tab = query.indexOf('\t');
      String[] values = query.substring(tab + 1).split(" ");
      Query filter = kind.equals("range")
          ? LongField.newRangeQuery("number", Long.parseLong(values[0]), Long.parseLong(values[1]) - 1)
          : among(argument.asText(), values);
      Query words = words(query.substring(0, tab), Occur.SHOULD);
      return new BooleanQuery.Builder().add(words, Occur.MUST).add(filter, Occur.FILTER).build();
    }

    Query among(String field, String[] values) {
      if (values.length == 1) return new TermQuery(new Term(field, values[0]));
      var terms = new ArrayList<BytesRef>(values.length);
      for (String value : values) terms.add(new BytesRef(value));
      return field.equals("id") ? new TermInSetQuery(field, terms) : KeywordField.newSetQuery(field, terms);
    }

    Query query(String text) throws ParseException {
      if (analyzed) return Objects.requireNonNullElse(parser.createBooleanQuery("text", text), NOTHING);
      return switch (kind) {
        case "and" -> words(text, Occur.MUST);
        case "at least" -> inFields(text, fields).setMinimumNumberShouldMatch(argument.asInt()).build();
        case "phrase" -> new PhraseQuery("text", text.split(" "));
        case "parsed" -> parser.parse(text);
        case "prefix" -> new PrefixQuery(new Term("text", text), RANKED);
        case "wildcard" -> new WildcardQuery(new Term("text", text), DEFAULT_DETERMINIZE_WORK_LIMIT, RANKED);
        case "fuzzy" -> new FuzzyQuery(new Term("text", text), argument.asInt());
        case "most_fields" -> inFields(text, fields).build();
        case "best_fields" ->
            new DisjunctionMaxQuery(List.of(inFields(text, "title").build(), inFields(text, "text").build()), 0);
        case "values", "range" -> filtered(text);
        default -> words(text, Occur.SHOULD);
      };
    }

    Object answer(Query query) throws IOException {
      if (counting) return new int[] {searcher.count(query)};
      return switch (kind) {
        case "sort" -> {
          var order = new Sort(LongField.newSortField("number", true, SortedNumericSelector.Type.MIN));
          // Counting every hit turns off skipping by the field's points, which costs more than it saves here.
          yield ids(searcher.search(query, new TopFieldCollectorManager(order, k, null, Integer.MAX_VALUE)));
        }
        case "facets" -> {
          ids(top(query));
          yield facets(query);
        }
        case "documents" -> {
          var stored = searcher.storedFields();
          var found = new ArrayList<String>();
          for (ScoreDoc hit : top(query).scoreDocs) found.add(stored.document(hit.doc).get("id"));
          yield found;
        }
        default -> ids(top(query));
      };
    }

    TopDocs top(Query query) throws IOException {
      return searcher.search(query, new TopScoreDocCollectorManager(k, null, k));
    }

    int[] ids(TopDocs top) {
      var found = new int[top.scoreDocs.length];
      for (int rank = 0; rank < found.length; rank++) found[rank] = ids[top.scoreDocs[rank].doc];
      return found;
    }

    /** Count the one segment's tags in a pass without scores, which leaves the ranking free to prune. */
    @SuppressWarnings("deprecation")
    List<String> facets(Query query) throws IOException {
      var tags = DocValues.unwrapSingleton(DocValues.getSortedSet(reader.leaves().getFirst().reader(), "tag"));
      var counts = new int[tags.getValueCount()];
      searcher.search(query, new SimpleCollector() {
        public void collect(int doc) throws IOException {
          if (tags.advanceExact(doc)) counts[tags.ordValue()]++;
        }

        public ScoreMode scoreMode() {
          return ScoreMode.COMPLETE_NO_SCORES;
        }
      });
      var found = new ArrayList<String>();
      for (int tag = 0; tag < counts.length; tag++) {
        if (counts[tag] > 0) found.add(tags.lookupOrd(tag).utf8ToString() + ":" + counts[tag]);
      }
      return found;
    }
  }
}
