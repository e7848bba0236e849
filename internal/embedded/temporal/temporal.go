// Package temporal runs the Temporal server and its UI inside this process, on
// loopback, stored in a private PostgreSQL cluster. They run until the process exits.
package temporal

import (
	"context"
	"fmt"
	"io"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/primitives"
	server "go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
)

// Both are stored in the database, and can never change for an existing one.
const (
	clusterName   = "lodge"
	historyShards = 1
)

// Config says where the server listens and keeps its data.
type Config struct {
	Port             int
	PostgresPort     int
	PostgresPassword string
	// Log receives the server's warnings and errors.
	Log io.Writer
}

// Server is a running Temporal server.
type Server struct {
	config Config
}

// Start creates or upgrades Temporal's databases and starts its services.
// If ctx ends first, the start carries on unobserved until the process exits.
func Start(ctx context.Context, config Config) (*Server, error) {
	started := make(chan error, 1)
	go func() { started <- start(ctx, config) }()
	select {
	case err := <-started:
		if err != nil {
			return nil, fmt.Errorf("start Temporal: %w", err)
		}
		return &Server{config: config}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func start(ctx context.Context, c Config) error {
	logger := newLogger(c.Log)
	var schemas errgroup.Group
	for _, store := range []store{executionStore, visibilityStore} {
		schemas.Go(func() error { return store.prepare(ctx, c, logger) })
	}
	if err := schemas.Wait(); err != nil {
		return err
	}
	ports, err := c.servicePorts()
	if err != nil {
		return err
	}
	// Fixed hosts take the place of the gossip protocol, with its four further
	// ports, and its wait for members that died with the last process.
	hosts := map[primitives.ServiceName]static.Hosts{}
	for name, port := range ports {
		hosts[name] = static.SingleLocalHost(loopback.Address(port))
	}
	services, err := server.NewServer(
		server.WithConfig(c.serverConfig(ports)),
		server.ForServices(server.DefaultServices),
		server.WithStaticHosts(hosts),
		server.WithDynamicConfigClient(settings()),
		server.WithLogger(logger),
		server.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		server.WithAuthorizer(authorization.NewNoopAuthorizer()),
	)
	if err != nil {
		return err
	}
	return services.Start()
}

func (c Config) servicePorts() (map[primitives.ServiceName]int, error) {
	ports := map[primitives.ServiceName]int{primitives.FrontendService: c.Port}
	taken := []int{c.Port}
	for _, name := range []primitives.ServiceName{primitives.HistoryService, primitives.MatchingService, primitives.WorkerService} {
		port, err := loopback.FreePort(taken...)
		if err != nil {
			return nil, err
		}
		ports[name], taken = port, append(taken, port)
	}
	return ports, nil
}

// serverConfig gives no port to the HTTP API, metrics or pprof, which leaves them off.
func (c Config) serverConfig(ports map[primitives.ServiceName]int) *config.Config {
	services := map[string]config.Service{}
	for name, port := range ports {
		services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback.Host}}
	}
	return &config.Config{
		Global: config.Global{
			Membership: config.Membership{BroadcastAddress: loopback.Host, MaxJoinDuration: 30 * time.Second},
		},
		Persistence: config.Persistence{
			DefaultStore:     executionStore.database,
			VisibilityStore:  visibilityStore.database,
			NumHistoryShards: historyShards,
			DataStores: map[string]config.DataStore{
				executionStore.database:  {SQL: c.sql(executionStore)},
				visibilityStore.database: {SQL: c.sql(visibilityStore)},
			},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: loopback.Address(c.Port)},
			},
		},
		Services:     services,
		PublicClient: config.PublicClient{HostPort: loopback.Address(c.Port)},
	}
}

// sql describes a connection pool. Each service has its own.
func (c Config) sql(store store) *config.SQL {
	return &config.SQL{
		PluginName:      postgresql.PluginNamePGX,
		DatabaseName:    store.database,
		ConnectAddr:     loopback.Address(c.PostgresPort),
		ConnectProtocol: "tcp",
		User:            postgres.User,
		Password:        c.PostgresPassword,
		MaxConns:        store.connections,
		MaxIdleConns:    store.connections,
	}
}

func newLogger(to io.Writer) log.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	return log.NewZapLogger(zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(format), zapcore.AddSync(to), zap.WarnLevel)))
}
