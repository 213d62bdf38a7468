// Fits WEKA's forest on one ARFF file and predicts another. Prints both times in milliseconds, and the accuracy.

import weka.classifiers.trees.RandomForest;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

class WekaForest {
    static Instances read(String path) throws Exception {
        Instances table = DataSource.read(path);
        table.setClassIndex(table.numAttributes() - 1);
        return table;
    }

    public static void main(String[] paths) throws Exception {
        Instances train = read(paths[0]), test = read(paths[1]);
        RandomForest forest = new RandomForest();
        forest.setOptions(new String[] {"-I", "100"});
        long started = System.nanoTime();
        forest.buildClassifier(train);
        long fitted = System.nanoTime();
        int right = 0;
        for (int row = 0; row < test.numInstances(); row++) {
            if (forest.classifyInstance(test.instance(row)) == test.instance(row).classValue()) right++;
        }
        double[] results = {(fitted - started) / 1e6, (System.nanoTime() - fitted) / 1e6, (double) right / test.numInstances()};
        for (double result : results) System.out.println(result);
    }
}
