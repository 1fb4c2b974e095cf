package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.primitives.Ints;
import dev.tarn.access.AccessControl;
import dev.tarn.access.ReadAccess;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.scan.Scan;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.source.TargetSource;
import dev.tarn.sql.write.BoundQuery;
import dev.tarn.sql.write.ComposedQuery;
import dev.tarn.sql.write.ObjectName;
import dev.tarn.sql.write.StatementContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.expressions.Expression;

/** The session and the binder of one attempt at a statement that writes. */
final class WriteContext implements StatementContext {
  private final StatementBinder binder;
  private final QueryRequest request;
  private final Map<Long, CatalogObject> targets = new LinkedHashMap<>();
  private final List<StatementExecution> executions = new ArrayList<>();

  WriteContext(StatementBinder binder) {
    this.binder = binder;
    this.request = binder.query.request;
  }

  /** The objects that the statement has read or changed so far. */
  List<CatalogObject> listObjects() {
    Map<Long, CatalogObject> objects = new LinkedHashMap<>(targets);
    binder.listRelations().forEach(relation -> objects.putIfAbsent(relation.getId(), relation));
    return List.copyOf(objects.values());
  }

  long countFiles() {
    return executions.stream().mapToLong(StatementExecution::getFileCount).sum();
  }

  @Override
  public Caller getCaller() {
    return binder.caller;
  }

  @Override
  public QualifiedName getDefaultNamespace() {
    List<String> levels =
        request.session.searchPath().stream()
            .findFirst()
            .orElse(List.of(AccessControl.DEFAULT_NAMESPACE));
    return new QualifiedName(
        Stream.concat(Stream.of(binder.defaults.catalog().get()), levels.stream()).toList());
  }

  @Override
  public QualifiedName resolveRelationName(ObjectName name) {
    return binder.tableResolver.resolveTargetName(name, binder.defaults);
  }

  @Override
  public QualifiedName resolveNewName(ObjectName name) {
    return binder.tableResolver.resolveNewName(name, binder.defaults);
  }

  @Override
  public QualifiedName resolveNamespaceName(ObjectName name) {
    return binder.tableResolver.resolveNamespaceName(name, binder.defaults);
  }

  @Override
  public Optional<String> findParameterType(String numberOrName) {
    Integer number = Ints.tryParse(numberOrName);
    Stream<Parameter> found =
        number != null
            ? request
                .parameters
                .subList(Math.min(number - 1, request.parameters.size()), request.parameters.size())
                .stream()
            : request.parameters.stream()
                .filter(parameter -> numberOrName.equalsIgnoreCase(parameter.name()));
    return found.findFirst().map(Parameter::type);
  }

  @Override
  public ReadAccess openTable(QualifiedName name) {
    ReadAccess access = binder.tableResolver.openRelation(name, ObjectType.TABLE);
    binder.query.tables = binder.listRelations();
    return access;
  }

  @Override
  public TargetSource defineTarget(Scan scan) {
    TargetSource target = binder.services.sourceFactory().createTargetSource(scan);
    binder.target = target;
    return target;
  }

  @Override
  public BoundQuery bindQuery(String sql) {
    List<Parameter> parameters = new ArrayList<>();
    for (Parameter parameter : request.parameters) {
      boolean needsName =
          parameter.name() == null && request.session.dialect() == Dialect.GOOGLESQL;
      parameters.add(
          needsName
              ? new Parameter(
                  parameter.type(),
                  parameter.text(),
                  ComposedQuery.PARAMETER_PREFIX + (parameters.size() + 1))
              : parameter);
    }
    StatementBinder.Binding binding =
        binder.bindQuery(new QueryRequest(request.session, sql, parameters));
    if (binding.translation().isExplain()) {
      throw new TarnException(INVALID_INPUT, "EXPLAIN cannot be a part of another statement.");
    }
    return new Query(binding, binding.describeColumns());
  }

  @Override
  public NoSuchTableException relocateError(
      NoSuchTableException error, UnaryOperator<TarnException.Position> mapping) {
    return error instanceof MissingRelationException missing
        ? new MissingRelationException(missing, mapping.apply(missing.getPosition()))
        : error;
  }

  @Override
  public Sandbox prepareSandbox() {
    return binder.prepareSandbox();
  }

  @Override
  public void recordTarget(CatalogObject object) {
    targets.putIfAbsent(object.getId(), object);
  }

  private final class Query implements BoundQuery {
    private final StatementBinder.Binding binding;
    private final List<ResultColumn> columns;

    Query(StatementBinder.Binding binding, List<ResultColumn> columns) {
      this.binding = binding;
      this.columns = columns;
    }

    @Override
    public List<ResultColumn> getColumns() {
      return columns;
    }

    @Override
    public List<ResultColumn> getEngineColumns() {
      return binding.statement().describeEngineColumns();
    }

    @Override
    public boolean readsTable(long tableId) {
      return binder.listRelations().stream().anyMatch(relation -> relation.getId() == tableId);
    }

    @Override
    public Optional<Expression> findExactFilter() {
      return binding.statement().findExactFilter();
    }

    @Override
    public List<String> inferParameterTypes(List<Integer> numbers) {
      return binding.statement().inferParameterTypes(numbers);
    }

    @Override
    public String createSelectSql() {
      executions.add(new StatementExecution(binding.statement(), binding.translation(), columns));
      return executions.getLast().createSelectSql();
    }

    @Override
    public TarnException adaptError(TarnException error) {
      return binding.translation().adaptError(error);
    }
  }
}
