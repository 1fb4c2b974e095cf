package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tarn.error.TarnException;
import dev.tarn.http.Request;
import java.util.List;
import java.util.Optional;

/**
 * Which rows a client asks for. A page token is the index of its first row, and then any numbers in
 * {@code position}, separated by colons.
 */
record PageRequest(
    long firstRow, List<Long> position, long maxRows, TimestampFormat timestampFormat) {
  private static final int DEFAULT_LIST_SIZE = 1000;

  /** A token wins over {@code startIndex}, which the Python client repeats on each page. */
  static PageRequest parseQuery(Request request) {
    String token = request.getQueryParameter("pageToken", "");
    List<Long> numbers =
        token.isEmpty()
            ? List.of(requireNonNullElse(request.getNumberParameter("startIndex"), 0L))
            : parseToken(token);
    if (numbers.getFirst() < 0) {
      throw new TarnException(
          INVALID_INPUT,
          "The first row of a page must have an index of 0 or more, not %d.",
          numbers.getFirst());
    }
    return new PageRequest(
        numbers.getFirst(),
        numbers.subList(1, numbers.size()),
        Math.min(request.getNumberParameter("maxResults", RowPage.MAX_ROWS), RowPage.MAX_ROWS),
        TimestampFormat.parseQuery(request));
  }

  /** The size of a page of datasets, tables or jobs. */
  static int parseListSize(Request request) {
    int size = request.getNumberParameter("maxResults", 0);
    return size == 0 ? DEFAULT_LIST_SIZE : Math.min(size, DEFAULT_LIST_SIZE);
  }

  static List<Long> parseToken(String token) {
    return Splitter.on(':')
        .splitToStream(token)
        .map(text ->
            Optional.ofNullable(Longs.tryParse(text)).orElseThrow(PageRequest::createTokenError))
        .toList();
  }

  static TarnException createTokenError() {
    return new TarnException(INVALID_INPUT, "The page token is not one that Tarn gave out.");
  }
}
