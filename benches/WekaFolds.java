// Cross-validates WEKA's forest on an ARFF file whose class is last, and prints the rows that it gets wrong.
// The second argument is the seed. Each further one is a fold: its rows, with commas between them.

import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import weka.classifiers.trees.RandomForest;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

class WekaFolds {
    public static void main(String[] arguments) throws Exception {
        Instances table = DataSource.read(arguments[0]);
        table.setClassIndex(table.numAttributes() - 1);
        int wrong = 0;
        for (String fold : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            Set<Integer> heldOut = Arrays.stream(fold.split(",")).map(Integer::valueOf).collect(Collectors.toSet());
            Instances train = new Instances(table, 0);
            for (int row = 0; row < table.numInstances(); row++) {
                if (!heldOut.contains(row)) train.add(table.instance(row));
            }
            RandomForest forest = new RandomForest();
            forest.setOptions(new String[] {"-I", "100", "-S", arguments[1]});
            forest.buildClassifier(train);
            for (int row : heldOut) {
                if (forest.classifyInstance(table.instance(row)) != table.instance(row).classValue()) wrong++;
            }
        }
        System.out.println(wrong);
    }
}
