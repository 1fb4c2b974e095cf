package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import dev.tarn.error.TarnException;
import dev.tarn.model.Durations;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.parser.SqlTokens;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** SET and RESET. A setting either has its effect, or needs none here; other values are refused. */
public final class SessionSettings {
  private record Setting(String name, String initialValue, String acceptedValues) {}

  private static final String ANY = "(?s).{0,255}";
  private static final String FIXED = "(?!)";
  private static final Pattern TIMEOUT = Pattern.compile("(\\d{1,9}) *(ms|s|min|h|d)?");
  private static final Pattern POSIX_OFFSET =
      Pattern.compile("(?i)(?:GMT|UTC)?([+-])(\\d\\d?)(:\\d\\d)?");
  private static final List<Setting> SETTINGS =
      List.of(
          new Setting("application_name", "", ANY),
          new Setting("bytea_output", "hex", "hex"),
          new Setting("client_encoding", "UTF8", "utf-?8|unicode|sql_ascii|auto"),
          new Setting("client_min_messages", "notice", ANY),
          new Setting("DateStyle", "ISO, MDY", "iso(, *(mdy|ymd|dmy))?"),
          new Setting("default_transaction_isolation", "read committed", "read (un)?committed"),
          new Setting("default_transaction_read_only", "off", FIXED),
          new Setting("extra_float_digits", "1", "[1-3]"),
          new Setting("idle_in_transaction_session_timeout", "0", ANY),
          new Setting("in_hot_standby", "off", FIXED),
          new Setting("integer_datetimes", "on", FIXED),
          new Setting("IntervalStyle", "postgres", "postgres"),
          new Setting("is_superuser", "off", FIXED),
          new Setting("lock_timeout", "0", ANY),
          new Setting("max_identifier_length", Integer.toString(QualifiedName.MAX_LENGTH), FIXED),
          new Setting("max_index_keys", "32", FIXED),
          new Setting("server_encoding", "UTF8", FIXED),
          new Setting("server_version", "16.0", FIXED),
          new Setting("server_version_num", "160000", FIXED),
          new Setting("standard_conforming_strings", "on", "on|true"),
          new Setting("transaction_isolation", "read committed", "read (un)?committed"),
          new Setting("transaction_read_only", "off", FIXED));

  private SessionSettings() {}

  public static Map<String, String> listPostgresDefaults() {
    return SETTINGS.stream().collect(Collectors.toMap(Setting::name, Setting::initialValue));
  }

  /**
   * The session after a SET or RESET, or empty for any other statement. RESET returns to {@code
   * initial}.
   */
  static Optional<Session> applyStatement(Session session, Session initial, SqlTokens tokens) {
    boolean isReset = tokens.matches(0, "reset");
    int first = tokens.getKeyword(1).matches("session|local") ? 2 : 1;
    boolean isZone = tokens.matches(first, "time", "zone");
    String name =
        isZone
            ? "timezone"
            : tokens.matches(first, "schema")
                ? "search_path"
                : tokens.matches(first, "names")
                    ? "client_encoding"
                    : Ascii.toLowerCase(tokens.getIdentifier(first));
    if (!(isReset || tokens.matches(0, "set"))
        || (session.dialect() != Dialect.POSTGRES && !name.matches("timezone|search_path"))) {
      return Optional.empty();
    }
    int start = first + (isZone || tokens.getKeyword(first + 1).matches("=|to") ? 2 : 1);
    if (isReset
        || (start == tokens.size() - 1
            && (tokens.matches(start, "default") || (isZone && tokens.matches(start, "local")))
            && !name.equals("search_path"))) {
      return Optional.of(
          switch (name) {
            case "all" -> initial;
            case "timezone" -> session.withTimeZone(initial.timeZone().getId());
            case "search_path" -> session.withNames(session.catalog(), initial.searchPath());
            default -> setValue(session, name, initial.listSettings().getOrDefault(name, ""));
          });
    }
    if (start >= tokens.size()) {
      throw tokens.createError(INVALID_INPUT, first, "The setting", "needs a value.");
    }
    String written = tokens.getText(start, tokens.size());
    return Optional.of(
        setValue(
            session,
            name,
            start == tokens.size() - 1
                ? tokens
                    .findString(start)
                    .orElse(name.equals("search_path") ? written : written.replace("\"", ""))
                : written));
  }

  public static Session setValue(Session session, String name, String value) {
    return switch (Ascii.toLowerCase(name)) {
      case "timezone" ->
          session.withTimeZone(
              session.dialect() == Dialect.POSTGRES ? translatePostgresZone(value) : value);
      case "search_path" ->
          session.withNames(session.catalog(), parseSearchPath(new SqlTokens(value)));
      case "transaction_read_only" ->
          session.withSetting("transaction_read_only", parseSwitch(name, value));
      case "default_transaction_read_only" ->
          setValue(session, "transaction_read_only", value)
              .withSetting("default_transaction_read_only", parseSwitch(name, value));
      case "statement_timeout" -> session.withTimeout(parseTimeout(value));
      default -> {
        Setting setting =
            SETTINGS.stream()
                .filter(known -> known.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(
                    () -> new TarnException(UNSUPPORTED, "The setting %s is unknown.", name));
        if (!Ascii.toLowerCase(value).matches(setting.acceptedValues())) {
          throw new TarnException(
              UNSUPPORTED,
              "The setting %s cannot be %s. Tarn uses %s.",
              setting.name(),
              value,
              setting.initialValue());
        }
        yield setting.acceptedValues().equals(ANY)
            ? session.withSetting(setting.name(), value)
            : session;
      }
    };
  }

  /**
   * In PostgreSQL a number of hours is east of Greenwich, and any other offset is west of it, as in
   * POSIX.
   */
  private static String translatePostgresZone(String value) {
    if (value.matches("[+-]?\\d\\d?")) {
      return "%+03d:00".formatted(Integer.parseInt(value));
    }
    Matcher offset = POSIX_OFFSET.matcher(value);
    return offset.matches()
        ? (offset.group(1).equals("+") ? "-" : "+")
            + Strings.padStart(offset.group(2), 2, '0')
            + requireNonNullElse(offset.group(3), ":00")
        : value;
  }

  private static List<List<String>> parseSearchPath(SqlTokens tokens) {
    List<Integer> starts = tokens.splitList(0, tokens.size());
    List<List<String>> namespaces = new ArrayList<>();
    for (int item = 0; item + 1 < starts.size(); item++) {
      int first = starts.get(item);
      int end = starts.get(item + 1) - 1;
      List<String> levels =
          TableResolver.splitName(
              tokens.findString(first).map(List::of).orElseGet(() -> tokens.parseName(first, end)));
      if (levels.isEmpty() || item >= QualifiedName.MAX_NAMESPACE_DEPTH) {
        throw new TarnException(
            INVALID_INPUT,
            "search_path must be a list of at most %d namespaces.",
            QualifiedName.MAX_NAMESPACE_DEPTH);
      }
      if (!levels.getFirst().matches("\\$user|pg_catalog|")) {
        namespaces.add(new QualifiedName(levels).parts());
      }
    }
    return namespaces;
  }

  private static Duration parseTimeout(String value) {
    Matcher timeout = TIMEOUT.matcher(value.strip());
    if (!timeout.matches()) {
      throw new TarnException(
          INVALID_INPUT,
          "statement_timeout must be a number of milliseconds or a time such as '30s', not %s.",
          value);
    }
    String unit = requireNonNullElse(timeout.group(2), "ms");
    return unit.equals("ms")
        ? Duration.ofMillis(Long.parseLong(timeout.group(1)))
        : Durations.parse(timeout.group(1) + unit.charAt(0));
  }

  private static String parseSwitch(String name, String value) {
    return switch (Ascii.toLowerCase(value)) {
      case "on", "true", "yes", "1" -> "on";
      case "off", "false", "no", "0" -> "off";
      default ->
          throw new TarnException(INVALID_INPUT, "%s must be on or off, not %s.", name, value);
    };
  }
}
