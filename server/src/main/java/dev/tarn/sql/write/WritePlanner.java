package dev.tarn.sql.write;

import dev.tarn.data.read.TableReader;
import dev.tarn.sql.dialect.Dialect;
import java.util.Optional;

/** The entry to this package: it parses a statement that writes, and plans it. */
public final class WritePlanner {
  /** A statement whose skeleton is valid. */
  public static final class ParsedWrite {
    private final StatementTokens tokens;
    private final WriteStatement statement;

    private ParsedWrite(StatementTokens tokens) {
      this.tokens = tokens;
      this.statement = WriteParser.parseStatement(tokens);
    }

    public String getCommand() {
      return statement.getCommand();
    }

    /** Whether its result is the count of the rows that it changes. */
    public boolean returnsCount() {
      return statement instanceof WriteStatement.Insert
          || statement instanceof WriteStatement.RowChange;
    }

    public String redactLiterals() {
      return tokens.redactLiterals();
    }
  }

  private final PendingWrites.Services services;
  private final CatalogStatements catalogStatements;
  private final TableReader reader;

  public WritePlanner(
      PendingWrites.Services services, CatalogStatements catalogStatements, TableReader reader) {
    this.services = services;
    this.catalogStatements = catalogStatements;
    this.reader = reader;
  }

  public static boolean isWrite(String sql, Dialect dialect) {
    return WriteParser.findWriteTokens(sql, dialect).isPresent();
  }

  /** Empty if {@code sql} is no write. Throws if it is an invalid one. */
  public static Optional<ParsedWrite> parseWrite(String sql, Dialect dialect) {
    return WriteParser.findWriteTokens(sql, dialect).map(ParsedWrite::new);
  }

  public PendingWrites createPendingWrites() {
    return new PendingWrites(services);
  }

  /** Call it, and execute its result, inside {@link PendingWrites#runStatement}. */
  public WritePlan planWrite(ParsedWrite write, StatementContext context, PendingWrites pending) {
    StatementTokens tokens = write.tokens;
    return switch (write.statement) {
      case WriteStatement.Insert insert ->
          new InsertPlanner(tokens, context, pending).planInsert(insert);
      case WriteStatement.Truncate truncate ->
          new InsertPlanner(tokens, context, pending).planTruncate(truncate);
      case WriteStatement.RowChange change ->
          new RowChangePlanner(tokens, context, pending, reader, change).planStatement();
      case WriteStatement.CreateTable create ->
          new TableCreator(context, pending).planCreate(tokens, create);
      case WriteStatement.AlterTable alter ->
          TableAlteration.planAlter(tokens, context, pending, alter);
      case WriteStatement.DropTables drop ->
          CatalogStatements.planDropTables(context, pending, drop);
      case WriteStatement.CatalogStatement other ->
          catalogStatements.planStatement(tokens, context, pending, other);
    };
  }

  /** Like {@link #planWrite}. */
  public WritePlan planLoad(RowLoad load, StatementContext context, PendingWrites pending) {
    return new TableCreator(context, pending).planLoad(load);
  }
}
