/* Print the CPU seconds that FANN takes for one sample of incremental training with momentum.
 *
 * Usage: fann_speed ROWS EPOCHS INPUTS HIDDEN... OUTPUTS
 */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static float uniform(void) { return rand() / (float)RAND_MAX - 0.5f; }

int main(int argc, char **argv) {
    unsigned rows = atoi(argv[1]), epochs = atoi(argv[2]), depth = argc - 3, sizes[argc];
    for (unsigned n = 0; n < depth; n++) sizes[n] = atoi(argv[n + 3]);

    struct fann *net = fann_create_standard_array(depth, sizes);
    fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL);
    fann_set_activation_function_hidden(net, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(net, FANN_SIGMOID_SYMMETRIC);
    fann_set_learning_rate(net, 0.01f);
    fann_set_learning_momentum(net, 0.9f);

    srand(0);
    struct fann_train_data *data = fann_create_train(rows, sizes[0], sizes[depth - 1]);
    for (unsigned row = 0; row < rows; row++) {
        for (unsigned i = 0; i < data->num_input; i++) data->input[row][i] = uniform();
        for (unsigned j = 0; j < data->num_output; j++) data->output[row][j] = uniform();
    }

    clock_t start = clock();
    for (unsigned epoch = 0; epoch < epochs; epoch++) fann_train_epoch(net, data);
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / rows / epochs);
    return 0;
}
