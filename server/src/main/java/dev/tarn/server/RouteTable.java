package dev.tarn.server;

import dev.tarn.api.AccessApi;
import dev.tarn.api.CatalogApi;
import dev.tarn.api.ConsoleLinkApi;
import dev.tarn.api.IdentityApi;
import dev.tarn.api.ImportApi;
import dev.tarn.api.LoadApi;
import dev.tarn.api.MaintenanceApi;
import dev.tarn.api.OperationsApi;
import dev.tarn.api.ProviderApi;
import dev.tarn.api.QueryApi;
import dev.tarn.api.RevisionApi;
import dev.tarn.api.TableApi;
import dev.tarn.catalog.location.CatalogStorageRegistry.Exposure;
import dev.tarn.http.Response;
import dev.tarn.http.ResponseBody;
import dev.tarn.http.Route;
import dev.tarn.rest.ConfigRoute;
import dev.tarn.rest.IdempotencyFilter;
import dev.tarn.rest.ListRoutes;
import dev.tarn.rest.MetadataResponses;
import dev.tarn.rest.NamespaceRoutes;
import dev.tarn.rest.PlanRoutes;
import dev.tarn.rest.RelationRoutes;
import dev.tarn.rest.StorageAccessRoutes;
import dev.tarn.rest.TableRoutes;
import dev.tarn.rest.TokenRoute;
import dev.tarn.rest.ViewRoutes;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The route table. */
final class RouteTable {
  private RouteTable() {}

  static List<Route> listRoutes(
      ServerComponents components, ServerSettings settings, PrometheusMeterRegistry metrics) {
    List<Route> routes = new ArrayList<>(listRestRoutes(components));
    routes.addAll(listApiRoutes(components));
    routes.addAll(ConsoleRouteTable.listRoutes(components));
    routes.addAll(BigQueryRouteTable.listRoutes(components, settings));
    routes.addAll(listProbeRoutes(components, settings, metrics));
    return List.copyOf(routes);
  }

  private static List<Route> listRestRoutes(ServerComponents components) {
    IdempotencyFilter idempotencyFilter = new IdempotencyFilter(components.idempotencyGuard);
    MetadataResponses responses =
        new MetadataResponses(
            components.objects.metadataStore,
            components.objects.storageAccess,
            components.objects.objectStore,
            components.cacheFactory);
    List<Route> routes = new ArrayList<>();
    routes.addAll(
        new ListRoutes(
                components.objects.listingService,
                components.objects.objectStore,
                components.cacheFactory)
            .listRoutes());
    routes.addAll(
        new NamespaceRoutes(
                components.catalog.namespaceService,
                components.objects.objectResolver,
                components.objects.objectStore,
                idempotencyFilter)
            .listRoutes());
    routes.addAll(
        new RelationRoutes(
                components.objects.objectResolver,
                components.catalog.relationService,
                responses,
                idempotencyFilter)
            .listRoutes());
    routes.addAll(
        new TableRoutes(
                components.catalog.createService,
                components.catalog.registrationService,
                components.catalog.dropService,
                responses,
                idempotencyFilter)
            .listRoutes());
    routes.addAll(
        new ViewRoutes(
                components.catalog.createService,
                components.catalog.commitService,
                components.catalog.registrationService,
                components.catalog.dropService,
                responses,
                idempotencyFilter)
            .listRoutes());
    routes.addAll(new PlanRoutes(components.data.planService, responses).listRoutes());
    StorageAccessRoutes files =
        new StorageAccessRoutes(
            components.objects.objectResolver, components.objects.storageAccess);
    routes.addAll(files.listRoutesByName());
    routes.add(new ConfigRoute(components.catalog.catalogService, routes).createRoute());
    routes.addAll(files.listRoutesById());
    routes.add(
        new TokenRoute(
                components.requestAuthenticator,
                components.identity.tokenService,
                components.objects.auditRecorder)
            .createRoute());
    return routes;
  }

  private static List<Route> listApiRoutes(ServerComponents components) {
    List<Route> routes = new ArrayList<>();
    routes.addAll(
        new CatalogApi(
                components.catalog.catalogService,
                components.objects.objectResolver,
                components.objects.listingService)
            .listRoutes());
    routes.addAll(
        new TableApi(
                components.objects.metadataStore,
                components.catalog.dropService,
                components.objects.objectStore,
                components.objects.objectResolver,
                components.data.rowCounter)
            .listRoutes());
    routes.addAll(
        new ImportApi(components.catalog.importService, components.objects.objectStore)
            .listRoutes());
    routes.addAll(
        new RevisionApi(components.data.rollbackService, components.data.upgradeService)
            .listRoutes());
    routes.addAll(new LoadApi(components.maintenance.loadService).listRoutes());
    routes.add(new ConsoleLinkApi(components.identity.sessionService).createRoute());
    routes.addAll(
        new QueryApi(
                components.data.queryService,
                components.data.demoGenerator,
                components.data.searchService)
            .listRoutes());
    routes.addAll(
        new IdentityApi(components.identity.principalService, components.identity.keyService)
            .listRoutes());
    routes.addAll(
        new ProviderApi(
                components.log,
                components.identity.providerService,
                components.identity.principalService)
            .listRoutes());
    routes.addAll(
        new AccessApi(
                components.objects.permissionService,
                components.objects.objectResolver,
                components.objects.objectStore,
                components.objects.auditSearch)
            .listRoutes());
    routes.addAll(
        new OperationsApi(
                components.backup,
                components.jobContext.recoveryService,
                components.objects.auditRecorder)
            .listRoutes());
    routes.addAll(
        new MaintenanceApi(
                components.maintenance.healthService,
                components.maintenance.maintenanceService,
                components.maintenance.erasureService,
                components.maintenance.policyService,
                components.maintenance.jobQueue)
            .listRoutes());
    return routes;
  }

  private static List<Route> listProbeRoutes(
      ServerComponents components, ServerSettings settings, PrometheusMeterRegistry metrics) {
    Route scrape =
        Route.of(
            "GET /metrics",
            "metrics",
            _ ->
                Response.of(
                    "text/plain; version=0.0.4; charset=utf-8",
                    new ResponseBody(metrics.scrape().getBytes(StandardCharsets.UTF_8))));
    return List.of(
        Route.of("GET /health/live", "live", _ -> Response.createJson(Map.of("status", "live")))
            .allowAnonymous(),
        Route.of(
                "GET /health/ready",
                "ready",
                _ -> {
                  components.log.checkWritable();
                  return Response.createJson(Map.of("status", "ready"));
                })
            .allowAnonymous(),
        // Metrics hold counts and no names, but even those are not for strangers on a network.
        settings.getExposure() == Exposure.LOOPBACK ? scrape.allowAnonymous() : scrape);
  }
}
