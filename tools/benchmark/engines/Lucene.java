// Lucene, answering the requests that worker.py answers for the Python engines: one JSON object a line.
// The query cache is off, top-k prunes from the first hit, and ids come from an array in memory.

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.store.FSDirectory;

public class Lucene {
  static final ObjectMapper JSON = new ObjectMapper();
  static final float TITLE_WEIGHT = 2;
  static final int COMPARED = 100;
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

  static IndexWriter writer(JsonNode job, boolean merge) throws IOException {
    boolean stemmed = job.path("layout").path("stemmed").asBoolean();
    var config = new IndexWriterConfig(stemmed ? new EnglishAnalyzer(CharArraySet.EMPTY_SET) : new WhitespaceAnalyzer());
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
    final String kind;
    final JsonNode argument;
    final String[] fields;
    final int k;
    final int[] ids;

    Search(JsonNode job) throws IOException {
      reader = DirectoryReader.open(directory(job));
      searcher = new IndexSearcher(reader);
      searcher.setQueryCache(null);
      kind = job.get("kind").asText();
      argument = job.get("argument");
      fields = strings(job.get("layout").get("fields"));
      k = Math.min(job.get("k").asInt(), reader.maxDoc());
      ids = new int[reader.maxDoc()];
      var serials = MultiDocValues.getNumericValues(reader, "serial");
      while (serials.nextDoc() < ids.length) ids[serials.docID()] = (int) serials.longValue();
    }

    Map<String, Object> run(String[] queries) throws IOException {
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

    Query within(String text, Query filter) {
      return new BooleanQuery.Builder().add(words(text, Occur.SHOULD), Occur.MUST).add(filter, Occur.FILTER).build();
    }

    Query query(String text) {
      return switch (kind) {
        case "and", "count and" -> words(text, Occur.MUST);
        case "phrase" -> new PhraseQuery("text", text.split(" "));
        case "prefix" -> new PrefixQuery(new Term("text", text));
        case "fuzzy" -> new FuzzyQuery(new Term("text", text), argument.asInt());
        case "band" -> within(text, new TermQuery(new Term("band", argument.asText())));
        case "range" -> within(text, LongField.newRangeQuery("number", 0, argument.asLong() - 1));
        default -> words(text, Occur.SHOULD);
      };
    }

    Object answer(Query query) throws IOException {
      return switch (kind) {
        case "count or", "count and" -> new int[] {searcher.count(query)};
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
