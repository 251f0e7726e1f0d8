/* Solves a Poisson problem with ViennaCL's conjugate gradients, and multiplies dense matrices. */
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/norm_frobenius.hpp>
#include <viennacl/matrix.hpp>

#include <cstdio>

int main()
{
    const unsigned side = 128, unknowns = side * side;
    std::vector<std::map<unsigned, float>> rows(unknowns);
    for (unsigned i = 0; i < unknowns; i++) {
        rows[i][i] = 4;
        if (i % side)
            rows[i][i - 1] = rows[i - 1][i] = -1;
        if (i >= side)
            rows[i][i - side] = rows[i - side][i] = -1;
    }
    viennacl::compressed_matrix<float> matrix;
    viennacl::copy(rows, matrix);
    viennacl::vector<float> load = viennacl::scalar_vector<float>(unknowns, 1);
    viennacl::linalg::cg_tag solver(1e-5, 300);
    viennacl::vector<float> solution = viennacl::linalg::solve(matrix, load, solver);
    std::printf("%u iterations, norm %a\n", solver.iters(),
                static_cast<float>(viennacl::linalg::norm_2(solution)));

    viennacl::matrix<float> dense = viennacl::scalar_matrix<float>(side, side, 0.5F);
    viennacl::matrix<float> product = viennacl::linalg::prod(dense, viennacl::trans(dense));
    std::printf("norm %a\n", static_cast<float>(viennacl::linalg::norm_frobenius(product)));
}
