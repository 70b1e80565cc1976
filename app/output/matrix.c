/* The linear system as two Matrix Market files. */
#include "app/output/writers.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>

static void write_rows(const SystemRows *rows, FILE *matrix, FILE *load) {
  for (int32_t row = 0; row < rows->row_count; row++) {
    for (int64_t k = rows->starts[row]; k < rows->starts[row + 1]; k++)
      fprintf(matrix, "%" PRId64 " %" PRId64 " %.17g\n", rows->first_row + row + 1, rows->columns[k] + 1,
              rows->values[k]);
    fprintf(load, "%.17g\n", rows->load[row]);
  }
}

static void send_rows(const SystemRows *rows, const Communicator *comm) {
  const size_t count = (size_t)rows->row_count, entries = (size_t)rows->starts[count];
  comm_send(comm, 0, rows, sizeof *rows);
  comm_send(comm, 0, rows->starts, (count + 1) * sizeof(int64_t));
  comm_send(comm, 0, rows->columns, entries * sizeof(int64_t));
  comm_send(comm, 0, rows->values, entries * sizeof(double));
  comm_send(comm, 0, rows->load, count * sizeof(double));
}

static void *receive_array(const Communicator *comm, int from, int64_t count, size_t size) {
  void *items = allocate((size_t)count, size);
  comm_receive(comm, from, items, (size_t)count * size);
  return items;
}

static void write_rows_of(int rank, const Communicator *comm, FILE *matrix, FILE *load) {
  SystemRows rows;
  comm_receive(comm, rank, &rows, sizeof rows);
  SCRATCH int64_t *starts = receive_array(comm, rank, rows.row_count + 1, sizeof(int64_t));
  SCRATCH int64_t *columns = receive_array(comm, rank, starts[rows.row_count], sizeof(int64_t));
  SCRATCH double *values = receive_array(comm, rank, starts[rows.row_count], sizeof(double));
  SCRATCH double *loads = receive_array(comm, rank, rows.row_count, sizeof(double));
  write_rows(&(SystemRows){rows.size, rows.first_row, rows.row_count, starts, columns, values, loads}, matrix,
             load);
}

Status mtx_write(const ResultFolder *folder, const Output *output, const SystemRows *rows) {
  const Communicator *comm = folder->comm;
  SCRATCH char *stem = file_stem(output->path), *load_name = text_format("%s_rhs.mtx", stem);
  SCOPED(draft_discard) Draft matrix = {0};
  SCOPED(draft_discard) Draft load = {0};
  TRY(folder_draft(folder, output->path, comm->rank == 0, &matrix));
  TRY(folder_draft(folder, load_name, comm->rank == 0, &load));
  const double entries = comm_total(comm, (double)rows->starts[rows->row_count]);
  if (comm->rank == 0) {
    fprintf(matrix.stream, "%%%%MatrixMarket matrix coordinate real general\n%" PRId64 " %" PRId64 " %.0f\n",
            rows->size, rows->size, entries);
    fprintf(load.stream, "%%%%MatrixMarket matrix array real general\n%" PRId64 " 1\n", rows->size);
    write_rows(rows, matrix.stream, load.stream);
    for (int rank = 1; rank < comm->size; rank++) write_rows_of(rank, comm, matrix.stream, load.stream);
  } else {
    send_rows(rows, comm);
  }
  TRY(folder_commit(folder, &matrix));
  return folder_commit(folder, &load);
}
