package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/lodge/lodge/internal/embedded/loopback"
)

// retention is how long a finished run stays in Temporal. The ledger keeps it for good.
const retention = 90 * 24 * time.Hour

// EnsureNamespace creates a namespace with the given keyword search attributes,
// unless it exists, and returns when workflows can use it.
func (s *Server) EnsureNamespace(ctx context.Context, name string, keywords []string) error {
	if err := s.createNamespace(name, keywords); err != nil {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	if err := s.awaitNamespace(ctx, name); err != nil {
		return fmt.Errorf("open namespace %s: %w", name, err)
	}
	return nil
}

// createNamespace writes the namespace and its attributes as one row. Through
// the API they are two steps, and each service may cache the first for seconds.
// Despite its name, the sqlite package does this for any SQL store.
func (s *Server) createNamespace(name string, keywords []string) error {
	attributes := map[string]enumspb.IndexedValueType{}
	for _, keyword := range keywords {
		attributes[keyword] = enumspb.INDEXED_VALUE_TYPE_KEYWORD
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, name, false, attributes)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqlite.CreateNamespaces(s.config.sql(executionStore), namespace)
}

// awaitNamespace asks after a workflow that does not exist, which only a
// history service that has its shard, and knows the namespace, can deny.
func (s *Server) awaitNamespace(ctx context.Context, name string) error {
	conn, err := grpc.NewClient("passthrough:///"+loopback.Address(s.config.Port), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	service := workflowservice.NewWorkflowServiceClient(conn)
	return retry(ctx, func(ctx context.Context) error {
		_, err := service.DescribeWorkflowExecution(ctx, &workflowservice.DescribeWorkflowExecutionRequest{
			Namespace: name,
			Execution: &commonpb.WorkflowExecution{WorkflowId: "lodge-readiness-probe"},
		})
		if isWorkflowNotFound(err) {
			return nil
		}
		return err
	})
}

func isWorkflowNotFound(err error) bool {
	var notFound *serviceerror.NotFound // a missing namespace has a type of its own
	return errors.As(serviceerror.FromStatus(status.Convert(err)), &notFound)
}

// retry repeats check until it succeeds, and gives its last error if it never does.
func retry(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}
