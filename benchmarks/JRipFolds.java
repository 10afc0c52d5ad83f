import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import weka.classifiers.rules.JRip;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

/**
 * Arguments: a CSV file whose last column is the class, and a file with one line of tested rows (from 0) for each split.
 * Prints for each split the rows that JRip got right, its rules, and the seconds that it took to learn them.
 */
public class JRipFolds {
    public static void main(String[] arguments) throws Exception {
        CSVLoader loader = new CSVLoader();
        loader.setNominalAttributes("last");
        loader.setSource(new File(arguments[0]));
        Instances all = loader.getDataSet();
        all.setClassIndex(all.numAttributes() - 1);
        for (String line : Files.readAllLines(Path.of(arguments[1]))) {
            boolean[] tested = new boolean[all.size()];
            Arrays.stream(line.split(" ")).forEach(row -> tested[Integer.parseInt(row)] = true);
            Instances train = new Instances(all, 0), test = new Instances(all, 0);
            for (int row = 0; row < all.size(); row++) {
                (tested[row] ? test : train).add(all.get(row));
            }
            JRip model = new JRip();
            long start = System.nanoTime();
            model.buildClassifier(train);
            double seconds = (System.nanoTime() - start) / 1e9;
            int right = 0;
            for (Instance row : test) {
                right += model.classifyInstance(row) == row.classValue() ? 1 : 0;
            }
            System.out.println(right + " " + model.getRuleset().size() + " " + seconds);
        }
    }
}
