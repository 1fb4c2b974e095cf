package dev.tarn.bigquery;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Google's Python client, with the settings that tarn connect prints. */
@Tag("external")
class PythonClientTest extends BigQueryTestBase {
  /**
   * Ends the program before it reaches another host. The Storage module, whose native sockets the
   * hook would miss, is hidden.
   */
  private static final String PRELUDE =
      """
      import datetime as dt, decimal, io, os, sys, warnings
      warnings.simplefilter('ignore')
      def refuse_other_hosts(event, arguments):
          if event == 'socket.getaddrinfo' and arguments[0] != '127.0.0.1':
              print('The client tried to reach another host:', arguments[0], flush=True)
              os._exit(1)
      sys.addaudithook(refuse_other_hosts)
      sys.modules['google.cloud.bigquery_storage'] = None
      from google.api_core import exceptions
      def assert_raises(expected, action):
          try:
              action()
          except expected as error:
              return str(error)
          raise AssertionError(f'Expected {expected}')
      """;

  private void runPython(String script, String... connectOptions) throws IOException {
    String settings =
        tarn.cli(Lists.asList("connect", "bigquery", connectOptions).toArray(String[]::new))
            .ok()
            .out();
    runClient(
        "TARN_TEST_BIGQUERY_CLIENT_BIN", Map.of(), "python", "-c", PRELUDE + settings + script);
  }

  @Test
  void readsTypesParametersAndPages() throws IOException {
    createAddresses();
    runPython(
        """
        time = dt.datetime(1969, 12, 31, 23, 59, 58, 120000)
        expected = [1, True, 0.5, decimal.Decimal('-12.5'), time.date(), time.time(), time, time.replace(tzinfo=dt.UTC), 'it\\'s "é"', b'\\0\\xff',
            [{'element': [1, 2]}, {'element': []}], {'x': dt.time(12)}, [{'key': 'k', 'value': 1}]]
        query = 'SELECT * FROM db.every ORDER BY id'
        for rows in (client.query_and_wait(query), client.query(query).result(), client.list_rows('db.every')):
            rows = [list(row) for row in rows]
            assert rows == [expected, [2] + [None] * 9 + [[], None, []]], rows
        types = 'INT64 BOOL FLOAT64 NUMERIC DATE TIME DATETIME TIMESTAMP STRING BYTES'.split()
        for name, value in zip(types, expected):
            parameters = [bigquery.ScalarQueryParameter('one', name, value), bigquery.ArrayQueryParameter('many', name, [value, value])]
            [row] = client.query_and_wait('SELECT @one, @many', job_config=bigquery.QueryJobConfig(query_parameters=parameters))
            assert list(row) == [value, [value, value]], row
        config = bigquery.QueryJobConfig(default_dataset='lake.db', query_parameters=[bigquery.ScalarQueryParameter(None, 'INT64', 3)])
        assert [row.data for row in client.query('SELECT data FROM numbers WHERE id = ?', config)] == ['row 3']
        assert [field.name for field in client.query('SELECT id FROM db.every', bigquery.QueryJobConfig(dry_run=True)).schema] == ['id']

        job = client.query('SELECT * FROM `my-project.lake.db.addresses`')
        assert job.destination is None, 'With a destination, to_dataframe would call Google'
        frame = job.to_dataframe()
        assert len(frame) == 99999 and 7 not in set(frame.id) and list(frame[frame.state == 'NY'].id) == [8]
        assert sorted(row.id for row in client.list_rows('db.addresses', page_size=30000)) == sorted(frame.id)
        assert client.get_table('db.addresses').num_rows == 99999
        assert [row.id for row in client.query('SELECT id FROM db.numbers ORDER BY id').result(start_index=1993, page_size=2)] == [1996, 1997, 1998]
        assert job.job_id in [listed.job_id for listed in client.list_jobs(page_size=5)]

        job = client.query('%s')
        assert job.cancel() and 'cancelled' in assert_raises(exceptions.GoogleAPICallError, job.result)
        assert_raises(exceptions.Conflict, lambda: client.query('SELECT 1', job_id=job.job_id, job_retry=None))
        """
            .formatted(ENDLESS_QUERY));
  }

  @Test
  void serviceAccountSeesOnlyItsTables() throws IOException {
    tarn.principal("analyst");
    tarn.grant("reader", "lake.db.every", "analyst");
    String keyFile = directory.resolve("analyst.json").toString();
    tarn.cli("key", "create", "analyst", "--type", "google", "--output", keyFile).ok();
    runPython(
        """
        assert [table.table_id for table in client.list_tables('db')] == ['every']
        assert client.query_and_wait('SELECT * FROM db.every').total_rows == 2
        assert_raises(exceptions.NotFound, lambda: client.get_table('db.numbers'))
        assert_raises(exceptions.NotFound, lambda: client.query('SELECT * FROM db.numbers').result())
        assert_raises(exceptions.Forbidden, lambda: client.query_and_wait('DELETE FROM db.every WHERE TRUE'))
        assert_raises(exceptions.BadRequest, lambda: client.query_and_wait('SELECT FROM'))
        """,
        "--key",
        keyFile);
  }

  @Test
  void loadsAndChangesRows() throws IOException {
    runPython(
        """
        import pandas
        client.create_dataset('loaded')
        frame = pandas.DataFrame({'id': [1, 2], 'name': ['a', None], 'at_time': pandas.to_datetime(['2024-01-01', '2024-01-02'], utc=True)})
        for _ in range(2):
            assert client.load_table_from_dataframe(frame, 'loaded.t').result().output_rows == 2
        client.load_table_from_json([{'id': 3, 'name': 'c'}], 'loaded.t').result()
        text = 'id,name,at_time\\n' + ''.join(f'{id},{"x" * 100},\\n' for id in range(10, 200010))
        config = bigquery.LoadJobConfig(skip_leading_rows=1)
        assert client.load_table_from_file(io.BytesIO(text.encode()), 'loaded.t', job_config=config).result().output_rows == 200000
        assert 'id' in assert_raises(exceptions.BadRequest, client.load_table_from_file(io.BytesIO(b'x,y,\\n'), 'loaded.t').result)
        job = client.query('DELETE FROM loaded.t WHERE id >= 10')
        job.result()
        assert (job.statement_type, job.num_dml_affected_rows, job.dml_stats.deleted_row_count) == ('DELETE', 200000, 200000)
        assert client.query_and_wait('UPDATE loaded.t SET name = "b" WHERE id = 2').num_dml_affected_rows == 2
        rows = [tuple(row) for row in client.query_and_wait('SELECT DISTINCT * FROM loaded.t ORDER BY id')]
        assert rows == [(1, 'a', frame["at_time"][0]), (2, 'b', frame["at_time"][1]), (3, 'c', None)], rows
        empty = bigquery.LoadJobConfig(write_disposition='WRITE_EMPTY')
        assert_raises(exceptions.Conflict, lambda: client.load_table_from_json([{'id': 4}], 'loaded.t', job_config=empty).result())
        client.query_and_wait('TRUNCATE TABLE loaded.t')
        assert client.load_table_from_json([{'id': 4}], 'loaded.t', job_config=empty).result().output_rows == 1
        assert '_ensure_bqstorage_client' in vars(client).keys() & vars(bigquery.Client).keys()
        client.delete_table('loaded.t')
        client.delete_dataset('loaded')
        """);
  }
}
