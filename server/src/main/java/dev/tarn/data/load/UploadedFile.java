package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.CharSource;
import com.google.common.io.MoreFiles;
import dev.tarn.engine.WorkerPool;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * A file as the client sent it.
 *
 * @param name the client's name for it
 * @param start with {@code end}, the range of a part from {@link #splitAtLines}
 */
public record UploadedFile(String name, Path path, long start, long end) {
  static final int MAX_ROW_BYTES = 16 << 20;
  private static final int BUFFER_BYTES = 64 << 10;

  public UploadedFile(String name, Path path) {
    this(name, path, 0, Long.MAX_VALUE);
  }

  /**
   * Parts of at least {@code partBytes} that end with a line feed, or this file if it is gzipped or
   * not in UTF-8.
   */
  List<UploadedFile> splitAtLines(long partBytes, Charset encoding) throws IOException {
    List<UploadedFile> parts = new ArrayList<>();
    long partStart = 0;
    try (InputStream in = new BufferedInputStream(Files.newInputStream(path))) {
      boolean isPlain =
          encoding.equals(UTF_8)
              && !skipPrefix(in, "1f8b", 0)
              && !skipPrefix(in, "fffe", 0)
              && !skipPrefix(in, "feff", 0);
      for (long size = Files.size(path); isPlain && size - partStart >= 2 * partBytes; ) {
        in.skipNBytes(partBytes);
        long partEnd = partStart + partBytes + 1;
        for (int next = in.read(); next != '\n' && next >= 0; next = in.read()) {
          partEnd++;
        }
        parts.add(new UploadedFile(name, path, partStart, partEnd));
        partStart = Math.min(partEnd, size);
      }
    }
    parts.add(new UploadedFile(name, path, partStart, end));
    return parts;
  }

  /** The content, gunzipped if it is gzipped. */
  InputStream openBytes() throws IOException {
    InputStream in =
        new BufferedInputStream(
            MoreFiles.asByteSource(path).slice(start, end - start).openStream(), BUFFER_BYTES);
    try {
      return start == 0 && skipPrefix(in, "1f8b", 0)
          ? new BufferedInputStream(new GZIPInputStream(in, BUFFER_BYTES))
          : in;
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }

  /**
   * The content in UTF-8, without a byte-order mark. A mark takes precedence over {@code encoding}.
   */
  InputStream openText(Charset encoding) throws IOException {
    InputStream in = openBytes();
    if (start > 0 || skipPrefix(in, "efbbbf", 3)) {
      return in;
    }
    Charset actual =
        skipPrefix(in, "fffe", 0) || skipPrefix(in, "feff", 0) ? StandardCharsets.UTF_16 : encoding;
    if (actual.equals(UTF_8)) {
      return in;
    }
    return new CharSource() {
      @Override
      public Reader openStream() {
        return new InputStreamReader(in, actual.newDecoder());
      }
    }.asByteSource(UTF_8).openStream();
  }

  /**
   * Whether {@code in} starts with {@code hexPrefix}. If so, {@code byteCount} bytes are consumed.
   */
  private static boolean skipPrefix(InputStream in, String hexPrefix, int byteCount)
      throws IOException {
    in.mark(hexPrefix.length());
    boolean isMatch =
        HexFormat.of().formatHex(in.readNBytes(hexPrefix.length() / 2)).equals(hexPrefix);
    in.reset();
    in.skipNBytes(isMatch ? byteCount : 0);
    return isMatch;
  }

  LoadFormat detectFormat(ReadOptions options) {
    if (options.format != null) {
      return options.format;
    }
    try (InputStream in = openText(options.encoding);
        InputStream bytes = openBytes()) {
      String magic = HexFormat.of().formatHex(bytes.readNBytes(4));
      if (magic.equals("50415231")) {
        return LoadFormat.PARQUET;
      }
      // Zip, old Excel, Zstandard, xz and Avro.
      if (List.of("504b0304", "d0cf11e0", "28b52ffd", "fd377a58", "4f626a01").contains(magic)) {
        throw new LoadException(
            name,
            "it is a spreadsheet, an archive or another binary format. Give CSV, JSON lines or Parquet, plain or gzipped.");
      }
      boolean isJson =
          new String(in.readNBytes(1024), UTF_8)
              .matches("(?s)\\s*((```|//)[^\\r\\n]*\\s+)?(\\[\\s*)?\\{\\s*[\"}].*");
      return isJson || name.matches("(?i).*\\.(json|jsonl|ndjson)(\\.gz)?")
          ? LoadFormat.JSON_LINES
          : LoadFormat.CSV;
    } catch (IOException e) {
      throw translateError(e, options);
    }
  }

  RuntimeException translateError(IOException cause, ReadOptions options) {
    return switch (cause) {
      case CharacterCodingException _ -> createEncodingError(name, options);
      case ZipException _, EOFException _ ->
          new LoadException(name, "its gzip stream is damaged or truncated.");
      default -> WorkerPool.createDiskError(cause);
    };
  }

  static LoadException createEncodingError(String location, ReadOptions options) {
    return new LoadException(
        location,
        "its bytes are not "
            + options.encoding
            + "."
            + options.formatRemedy("Name the encoding, as in --encoding windows-1252."));
  }

  String formatLocation(long line) {
    return name + ", line " + line;
  }

  LoadException createRowSizeError(long line) {
    return new LoadException(
        formatLocation(line),
        "the row is past the limit of %d MiB, or a quote in it is not closed."
            .formatted(MAX_ROW_BYTES >> 20));
  }
}
