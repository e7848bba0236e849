// Package starter is the client side of Temporal: it starts, signals, cancels and looks at the
// workflows of one institution's return.
package starter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/workflows"
)

// Options say which Temporal server to use, and for whom.
type Options struct {
	Address, Namespace  string
	Institution, Return string
	Access              config.TemporalAccess
	DialOptions         []grpc.DialOption
	Logger              *slog.Logger
}

// Client is a connection to Temporal.
type Client struct {
	Temporal client.Client
	options  Options
}

const dialTimeout = 10 * time.Second

// ErrNoNamespace reports that the server does not have the namespace asked for.
var ErrNoNamespace = errors.New("no such namespace")

// Dial connects, and checks the namespace, so that a wrong one is found before the ledger is changed.
func Dial(ctx context.Context, options Options) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dial := client.Options{
		HostPort: options.Address, Namespace: options.Namespace, Logger: log.NewStructuredLogger(options.Logger),
		ConnectionOptions: client.ConnectionOptions{TLS: options.Access.TLS, TLSDisabled: options.Access.TLS == nil, DialOptions: options.DialOptions},
	}
	if key := options.Access.APIKey; key != nil {
		dial.Credentials = client.NewAPIKeyDynamicCredentials(func(context.Context) (string, error) { return key() })
	}
	connection, err := client.DialContext(ctx, dial)
	if err != nil {
		return nil, options.explain(err)
	}
	c := &Client{Temporal: connection, options: options}
	_, err = connection.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: options.Namespace})
	if errors.As(err, new(*serviceerror.NamespaceNotFound)) {
		c.Close()
		return nil, ErrNoNamespace
	}
	// A server may refuse only that call, and may let anyone connect. Other failures are left to the calls that matter.
	if isDenied(err) && isDenied(c.Check(ctx)) {
		c.Close()
		return nil, options.explain(err)
	}
	return c, nil
}

// explain names the settings to check for a failure to connect.
func (o Options) explain(err error) error {
	check := "temporal.address, and whether it needs temporal.tls"
	if isDenied(err) {
		check = "the API key or certificate, and its rights in temporal.namespace"
	} else if o.Access.TLS != nil {
		check = "temporal.address and temporal.tls; a server without TLS needs temporal.tls.enabled: false"
	}
	return fmt.Errorf("connect to Temporal at %s (check %s): %w", o.Address, check, err)
}

func isDenied(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if code := serviceerror.ToStatus(err).Code(); code == codes.PermissionDenied || code == codes.Unauthenticated {
			return true
		}
	}
	return false
}

// Check reports whether Temporal answers, and lets this client at its task queue.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.Temporal.DescribeTaskQueue(ctx, c.TaskQueue(), enums.TASK_QUEUE_TYPE_ACTIVITY)
	return err
}

// Close ends the connection.
func (c *Client) Close() { c.Temporal.Close() }

// TaskQueue is the one queue of the institution and return.
func (c *Client) TaskQueue() string {
	return "lodge/" + c.options.Institution + "/" + c.options.Return
}

// Start starts the workflow of a run that the ledger has recorded.
func (c *Client) Start(ctx context.Context, run string, period record.Period) error {
	return c.starting(run, period, func(options client.StartWorkflowOptions, input workflows.Input) error {
		_, err := c.Temporal.ExecuteWorkflow(ctx, options, workflows.Run, input)
		return err
	})
}

// Answer tells a run to act on an answer that the ledger has recorded.
func (c *Client) Answer(ctx context.Context, run string, period record.Period, verdict record.Verdict, answer string) error {
	return c.signal(ctx, run, period, string(verdict), workflows.Payload{Answer: answer})
}

// Retry tells a run to carry on.
func (c *Client) Retry(ctx context.Context, run string, period record.Period) error {
	return c.signal(ctx, run, period, workflows.SignalRetry, nil)
}

// signal starts the workflow again if it has ended or been terminated. The ledger has the run's
// plan and progress, so it takes up where it was.
func (c *Client) signal(ctx context.Context, run string, period record.Period, name string, payload any) error {
	return c.starting(run, period, func(options client.StartWorkflowOptions, input workflows.Input) error {
		_, err := c.Temporal.SignalWithStartWorkflow(ctx, run, name, payload, options, workflows.Run, input)
		return err
	})
}

// starting calls start with search attributes, and again without if the server does not have them.
func (c *Client) starting(run string, period record.Period, start func(client.StartWorkflowOptions, workflows.Input) error) error {
	options := client.StartWorkflowOptions{
		ID: run, TaskQueue: c.TaskQueue(),
		StaticSummary: fmt.Sprintf("%s, %s%s", c.options.Institution, c.options.Return, period.After(", period ")),
		TypedSearchAttributes: temporal.NewSearchAttributes(
			workflows.KeyInstitution.ValueSet(c.options.Institution),
			workflows.KeyReturn.ValueSet(c.options.Return),
			workflows.KeyStage.ValueSet(string(record.StageQueued)),
		),
	}
	if period != record.NoPeriod {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(options.TypedSearchAttributes.Copy(), workflows.KeyPeriod.ValueSet(period.String()))
	}
	err := start(options, workflows.Input{Searchable: true})
	if refused := (*serviceerror.InvalidArgument)(nil); errors.As(err, &refused) {
		c.options.Logger.Info("running without search attributes", "reason", refused.Message)
		options.TypedSearchAttributes = temporal.SearchAttributes{}
		err = start(options, workflows.Input{})
	}
	if err != nil {
		return fmt.Errorf("reach run %s in Temporal: %w", run, err)
	}
	return nil
}

// Cancel asks a run's workflow to end, if it has not.
func (c *Client) Cancel(ctx context.Context, run string) error {
	if err := c.Temporal.CancelWorkflow(ctx, run, ""); err != nil && !isNotFound(err) {
		return fmt.Errorf("cancel run %s in Temporal: %w", run, err)
	}
	return nil
}

// Execution is what Temporal is doing for a run.
type Execution struct {
	// Open is false once the workflow has ended, however it did.
	Open bool
	// Busy is set while it has a task or an activity outstanding.
	Busy bool
}

// Describe looks at a run's latest workflow execution.
func (c *Client) Describe(ctx context.Context, run string) (Execution, error) {
	described, err := c.Temporal.DescribeWorkflowExecution(ctx, run, "")
	if isNotFound(err) {
		return Execution{}, nil
	}
	if err != nil {
		return Execution{}, fmt.Errorf("look up run %s in Temporal: %w", run, err)
	}
	status := described.GetWorkflowExecutionInfo().GetStatus()
	if status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
		return Execution{Open: true, Busy: true}, nil
	}
	open := status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	return Execution{Open: open, Busy: open && (described.GetPendingWorkflowTask() != nil || len(described.GetPendingActivities()) > 0)}, nil
}

func isNotFound(err error) bool {
	var notFound *serviceerror.NotFound
	return errors.As(err, &notFound)
}
