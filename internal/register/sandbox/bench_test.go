package sandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/sandbox"
)

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		sandbox.New(sandbox.Options{Token: token})
	}
}

// BenchmarkFullRegister works on 20,000 trainees who share a birthday, the worst case for the duplicate check.
func BenchmarkFullRegister(b *testing.B) {
	transport := sandbox.New(sandbox.Options{Token: token, Now: func() time.Time { return startTime }}).Transport()
	send := func(method, path, body string, want int) {
		request, err := http.NewRequestWithContext(b.Context(), method, sandbox.BasePath+path, strings.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {token}, "Content-Type": {"application/json"}}
		reply, err := transport.RoundTrip(request)
		if err != nil || reply.StatusCode != want {
			b.Fatalf("%s %s: %v, %v", method, path, reply, err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		_ = reply.Body.Close()
	}
	template, made := encode(object{"data": postgraduate(twoPlacements)}), 0
	create := func() {
		made++
		send("POST", "/trainees", strings.Replace(template, "Okafor", fmt.Sprint("Name", made), 1), 201)
	}
	for range 20_000 {
		create()
	}
	b.Run("page of 500", func(b *testing.B) {
		for b.Loop() {
			send("GET", "/trainees?per_page=500&page=20", "", 200)
		}
	})
	b.Run("create", func(b *testing.B) {
		for b.Loop() {
			create()
		}
	})
}
