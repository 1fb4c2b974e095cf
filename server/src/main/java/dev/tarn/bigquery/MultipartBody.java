package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import dev.tarn.error.TarnException;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The two parts of a {@code multipart/related} upload: a job as JSON, and the file. */
record MultipartBody(JsonFields job, InputStream content) {
  private static final Pattern BOUNDARY = Pattern.compile("(?i)boundary=\"?([^\";]{1,70})");

  /**
   * Lines end with CRLF, or in bq's requests with LF. The file's bytes are kept exactly either way.
   */
  static MultipartBody parseBody(String contentType, byte[] body) {
    Matcher boundary = BOUNDARY.matcher(contentType);
    if (!boundary.find()) {
      throw createFormatError();
    }
    String text = new String(body, StandardCharsets.ISO_8859_1);
    String delimiter = "--" + boundary.group(1);
    int first = text.indexOf(delimiter);
    String lineEnd = text.startsWith("\r\n", first + delimiter.length()) ? "\r\n" : "\n";
    int metadataStart = text.indexOf(lineEnd + lineEnd, first);
    int second = text.indexOf(lineEnd + delimiter, metadataStart);
    int contentStart = text.indexOf(lineEnd + lineEnd, second + 1) + 2 * lineEnd.length();
    int end = text.lastIndexOf(lineEnd + delimiter + "--");
    if (first < 0
        || metadataStart < 0
        || second < 0
        || contentStart < second + delimiter.length()
        || end < contentStart) {
      throw createFormatError();
    }
    return new MultipartBody(
        JsonFields.parseBytes(Arrays.copyOfRange(body, metadataStart, second)),
        new ByteArrayInputStream(body, contentStart, end - contentStart));
  }

  private static TarnException createFormatError() {
    return new TarnException(
        INVALID_INPUT,
        "A multipart upload must have a boundary, a part with the job, a part with the file, and a closing boundary.");
  }
}
