// What Lucene's classic parser finds. It prints tests/search/lucene_answers.tsv afresh, for the queries in it:
//
//     java -cp LUCENE_JARS tools/LuceneAnswers.java < tests/search/lucene_answers.tsv
//
// Document n holds the words whose bits are set in n, and its title holds the others. Bit n of an answer,
// which is hexadecimal, says that document n matches.

import java.io.*;
import java.nio.charset.StandardCharsets;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;

public class LuceneAnswers {
    static final String[] WORDS = {"pear", "plum", "fig", "lime"};
    static final int DOCUMENTS = 1 << WORDS.length;

    static String text(int bits) {
        var text = new StringBuilder();
        for (int i = 0; i < WORDS.length; i++) if ((bits >> i & 1) == 1) text.append(WORDS[i]).append(' ');
        return text.toString();
    }

    static String answer(IndexSearcher searcher, String query) throws IOException {
        try {
            int found = 0;
            var parsed = new QueryParser("text", new StandardAnalyzer()).parse(query);
            for (var hit : searcher.search(parsed, DOCUMENTS).scoreDocs) found |= 1 << hit.doc;
            return String.format("%04x", found);
        } catch (ParseException | IllegalArgumentException error) {
            return "error";
        }
    }

    public static void main(String[] arguments) throws IOException {
        var directory = new ByteBuffersDirectory();
        try (var writer = new IndexWriter(directory, new IndexWriterConfig(new StandardAnalyzer()))) {
            for (int n = 0; n < DOCUMENTS; n++) {
                var document = new Document();
                document.add(new TextField("text", text(n), Field.Store.NO));
                document.add(new TextField("title", text(~n), Field.Store.NO));
                writer.addDocument(document);
            }
        }
        var searcher = new IndexSearcher(DirectoryReader.open(directory));
        var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line : lines.lines().toList()) {
            String query = line.split("\t")[0];
            System.out.println(line.startsWith("#") ? line : query + "\t" + answer(searcher, query));
        }
    }
}
