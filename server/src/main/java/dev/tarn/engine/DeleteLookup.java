package dev.tarn.engine;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBScalarFunctionBuilder;

/**
 * The SQL function {@link WorkerMain#DELETED}, which reads one bit of the file of that name.
 *
 * <p>The driver's own callback attaches DuckDB's thread to the JVM anew for each 2,048 rows, and
 * locks for each value. An upcall through DuckDB's C API does neither. The driver's native library
 * must be loaded before this class.
 */
final class DeleteLookup implements AutoCloseable {
  private static final FunctionDescriptor CALLBACK =
      FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, ADDRESS);
  private static final MethodHandle GET_SIZE =
      findFunction("duckdb_data_chunk_get_size", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
  private static final MethodHandle GET_VECTOR =
      findFunction(
          "duckdb_data_chunk_get_vector", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_LONG));
  private static final MethodHandle GET_DATA =
      findFunction("duckdb_vector_get_data", FunctionDescriptor.of(ADDRESS, ADDRESS));
  private static final MethodHandle SET_CALLBACK =
      findFunction(
          "duckdb_scalar_function_set_function", FunctionDescriptor.ofVoid(ADDRESS, ADDRESS));

  private final Arena arena = Arena.ofShared();
  private volatile MemorySegment bitmap = MemorySegment.NULL;

  private static MethodHandle findFunction(String name, FunctionDescriptor descriptor) {
    return Linker.nativeLinker()
        .downcallHandle(SymbolLookup.loaderLookup().findOrThrow(name), descriptor);
  }

  void registerFunction(Connection database) {
    try (DuckDBScalarFunctionBuilder function = DuckDBFunctions.scalarFunction()) {
      function
          .withName(WorkerMain.DELETED)
          .withParameter(DuckDBColumnType.BIGINT)
          .withReturnType(DuckDBColumnType.BOOLEAN)
          .withVectorizedFunction((_, _) -> {
            throw new IllegalStateException("The driver's callback was not replaced.");
          });
      // The driver has no accessor for the function's native handle.
      Field handle = DuckDBScalarFunctionBuilder.class.getDeclaredField("scalarFunctionRef");
      handle.setAccessible(true);
      MethodHandle callback =
          MethodHandles.lookup().bind(this, "readBits", CALLBACK.toMethodType());
      SET_CALLBACK.invokeExact(
          MemorySegment.ofBuffer((ByteBuffer) handle.get(function)),
          Linker.nativeLinker().upcallStub(callback, CALLBACK, arena));
      function.register(database);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot register the function " + WorkerMain.DELETED, e);
    }
  }

  /** An index outside the file throws, which ends the worker and so fails the query. */
  @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // DuckDB calls it.
  private void readBits(MemorySegment functionInfo, MemorySegment input, MemorySegment output)
      throws Throwable {
    int rowCount = (int) (long) GET_SIZE.invokeExact(input);
    MemorySegment indexes =
        getData((MemorySegment) GET_VECTOR.invokeExact(input, 0L), (long) Long.BYTES * rowCount);
    MemorySegment results = getData(output, rowCount);
    MemorySegment bits = bitmap;
    for (int row = 0; row < rowCount; row++) {
      long index = indexes.getAtIndex(JAVA_LONG, row);
      results.set(JAVA_BYTE, row, (byte) (bits.get(JAVA_BYTE, index >>> 3) >> (index & 7) & 1));
    }
  }

  private static MemorySegment getData(MemorySegment vector, long byteCount) throws Throwable {
    return ((MemorySegment) GET_DATA.invokeExact(vector)).reinterpret(byteCount);
  }

  /** The file only grows, so it is mapped again only if its size has changed. */
  void mapBitmap() throws IOException {
    Path path = Path.of(WorkerMain.WORK, WorkerMain.DELETED);
    if (Files.exists(path) && Files.size(path) != bitmap.byteSize()) {
      try (FileChannel channel = FileChannel.open(path)) {
        bitmap = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
      }
    }
  }

  /** Close the database first. */
  @Override
  public void close() {
    arena.close();
  }
}
