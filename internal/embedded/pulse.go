package embedded

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/embedded/loopback"
)

// startPulse answers every connection to the port it returns with this
// process's ID. A host that has just been killed keeps its locks for a moment,
// so only an answer shows that it is alive.
func startPulse() (port int, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback.Host)})
	if err != nil {
		return 0, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				time.Sleep(hostInterval) // out of descriptors, for now
				continue
			}
			_, _ = fmt.Fprint(conn, os.Getpid())
			_ = conn.Close()
		}
	}()
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port()), nil
}

func checkPulse(ctx context.Context, state State) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", loopback.Address(state.PulsePort))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if answer, _ := io.ReadAll(conn); string(answer) != strconv.Itoa(state.HostPID) {
		return fmt.Errorf("its host, process %d, does not answer", state.HostPID)
	}
	return nil
}
