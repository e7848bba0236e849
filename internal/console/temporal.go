package console

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/web"
)

const (
	temporalPath = "/temporal"
	// temporalPolicy takes the hash of the one inline script. The UI's components set their own styles.
	temporalPolicy = "default-src 'self'; script-src 'self' 'sha256-%s'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; manifest-src data:; " +
		"form-action 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'"
	// temporalCookie is the UI's own guard against cross-site requests.
	temporalCookie = "_csrf"
)

// proxyTemporal puts the embedded Temporal UI behind the console's sign-in, for approvers.
func (c *console) proxyTemporal(mux *http.ServeMux) error {
	if c.app.UIURL == "" {
		return nil
	}
	target, err := url.Parse(c.app.UIURL)
	if err != nil {
		return err
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// The UI has no need of the session.
			r.Out.Header.Del("Cookie")
			if cookie, err := r.In.Cookie(temporalCookie); err == nil {
				r.Out.AddCookie(cookie)
			}
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: rebase,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, _ error) {
			c.site.Message(w, r, http.StatusBadGateway, "The Temporal UI did not answer", "It may be restarting. Try again in a moment.")
		},
	}
	handler := c.site.Require(web.Approver, http.StripPrefix(temporalPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The UI would show every institution's runs, and could cancel them.
		if shared, err := c.ledger.Shared(r.Context()); err != nil {
			proxy.ErrorHandler(w, r, err)
			return
		} else if shared {
			c.site.Message(w, r, http.StatusForbidden, "The Temporal UI is not offered here", "It would show the runs of another institution, which has the same data_dir.")
			return
		}
		if r.Method == http.MethodPost && c.takeSignal(w, r) {
			return
		}
		w.Header().Del("Content-Security-Policy") // rebase sets another
		proxy.ServeHTTP(w, r)
	})))
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		mux.Handle(method+" "+temporalPath+"/", handler)
	}
	return nil
}

var (
	ownPolicy    = regexp.MustCompile(`<meta http-equiv="content-security-policy"[^>]*>`)
	inlineScript = regexp.MustCompile(`(?s)<script>(.*?)</script>`)
)

// rebase moves the UI's one page under the console's path. The UI's own setting for that cannot
// follow a session's root, and would leave the page with no policy.
func rebase(response *http.Response) error {
	if response.Header.Get("Content-Type") != "text/html" {
		if response.Header.Get("Content-Security-Policy") == "" {
			response.Header.Set("Content-Security-Policy", "default-src 'none'")
		}
		return nil
	}
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	base := web.Root(response.Request) + temporalPath
	page = []byte(strings.NewReplacer(`base: ""`, `base: "`+base+`"`, `"/_app/`, `"`+base+`/_app/`).Replace(string(ownPolicy.ReplaceAll(page, nil))))
	var hash [sha256.Size]byte
	if script := inlineScript.FindSubmatch(page); script != nil {
		hash = sha256.Sum256(script[1])
	}
	response.Header.Set("Content-Security-Policy", fmt.Sprintf(temporalPolicy, base64.StdEncoding.EncodeToString(hash[:])))
	response.Header.Set("Content-Length", strconv.Itoa(len(page)))
	upstream := response.Body
	response.Body = io.NopCloser(bytes.NewReader(page))
	return upstream.Close()
}

var (
	signalPath = regexp.MustCompile(`^/api/v1/namespaces/[^/]+/workflows/([^/]+)/signal/(approve|reject|retry)$`)
	// Every other way of sending a signal, which could not be given a name.
	otherSignals = regexp.MustCompile(`(?i)/(signal|batch-operations)`)
)

// takeSignal answers a run itself, where Temporal would not know who had, and reports whether it dealt with the request.
func (c *console) takeSignal(w http.ResponseWriter, r *http.Request) bool {
	var refusal string
	switch signal := signalPath.FindStringSubmatch(r.URL.Path); {
	case signal != nil && signal[2] != "retry":
		refusal = c.answerSignal(w, r, signal[1], record.Verdict(signal[2]))
	case signal == nil && otherSignals.MatchString(r.URL.Path):
		refusal = "Send approve, reject or retry to one run at a time, so that Lodge can record who decided."
	default:
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	reply := map[string]string{}
	if refusal != "" {
		reply["message"] = refusal
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(reply) // a failure means that the browser has gone
	return true
}

// answerSignal returns why it was refused, if it was.
func (c *console) answerSignal(w http.ResponseWriter, r *http.Request, run string, verdict record.Verdict) string {
	var request struct {
		Input map[string][]struct{ Data []byte }
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxForm)).Decode(&request)
	payloads := request.Input["payloads"]
	// Anything else that was passed over would leave an empty payload, which covers every delete.
	if delete(request.Input, "payloads"); err != nil || len(payloads) > 1 || len(request.Input) > 0 {
		return "Give the signal one payload, or none."
	}
	var payload []byte
	if len(payloads) == 1 {
		payload = payloads[0].Data
	}
	if err := c.app.AnswerSignal(r.Context(), run, verdict, payload, by(r)); err != nil {
		return sentence(err.Error())
	}
	return ""
}
