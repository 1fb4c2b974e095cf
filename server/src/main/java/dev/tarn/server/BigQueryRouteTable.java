package dev.tarn.server;

import dev.tarn.bigquery.DatasetNames;
import dev.tarn.bigquery.DatasetRoutes;
import dev.tarn.bigquery.Discovery;
import dev.tarn.bigquery.JobEncoder;
import dev.tarn.bigquery.JobRoutes;
import dev.tarn.bigquery.TableDataReader;
import dev.tarn.bigquery.TableResourceRoutes;
import dev.tarn.bigquery.UploadRoutes;
import dev.tarn.http.Route;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.stored.StoredJobService;
import dev.tarn.sql.stored.StoredUploadService;
import java.util.ArrayList;
import java.util.List;

/** The routes of BigQuery's protocol. */
final class BigQueryRouteTable {
  private BigQueryRouteTable() {}

  static List<Route> listRoutes(ServerComponents components, ServerSettings settings) {
    ObjectComponents objects = components.objects;
    QueryService queryService = components.data.queryService;
    StoredJobService jobService = components.storedJobs;
    DatasetNames names = new DatasetNames(objects.objectStore, objects.accessControl, queryService);
    JobEncoder encoder = new JobEncoder(jobService);
    TableDataReader dataReader =
        new TableDataReader(
            objects.objectResolver,
            objects.metadataStore,
            components.data.rowCounter,
            queryService);
    List<Route> routes =
        new ArrayList<>(new JobRoutes(jobService, queryService, names, encoder).listRoutes());
    routes.addAll(
        new DatasetRoutes(
                names,
                objects.listingService,
                objects.objectResolver,
                components.catalog.namespaceService)
            .listRoutes());
    routes.addAll(
        new TableResourceRoutes(
                names,
                objects.listingService,
                objects.objectResolver,
                objects.metadataStore,
                components.catalog.dropService,
                jobService,
                dataReader)
            .listRoutes());
    routes.addAll(
        new UploadRoutes(
                jobService,
                new StoredUploadService(jobService, objects.objectStore),
                components.maintenance.loadService,
                names,
                encoder)
            .listRoutes());
    routes.add(Discovery.createDocumentRoute(routes));
    return routes;
  }
}
