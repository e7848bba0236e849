package register

import (
	"bytes"
	"context"
	"net/http"
	"sync/atomic"

	"github.com/lodge/lodge/internal/register/rules"
)

// A codeCache keeps the last code lists parsed. They are read for every plan, and seldom change.
type codeCache struct{ last atomic.Pointer[parsedCodes] }

type parsedCodes struct {
	body  []byte
	lists *rules.CodeLists
}

func (c *codeCache) parse(body []byte) (*rules.CodeLists, error) {
	if last := c.last.Load(); last != nil && bytes.Equal(last.body, body) {
		return last.lists, nil
	}
	lists, err := rules.ParseCodeLists(body)
	if err == nil {
		c.last.Store(&parsedCodes{body, lists})
	}
	return lists, err
}

// Reference reads the code lists.
func (s *session) Reference(ctx context.Context) ([]byte, error) {
	r, err := s.get(ctx, "/reference-data", nil)
	if err != nil {
		return nil, err
	}
	if _, err := s.codes.parse(r.body); err != nil || r.status != http.StatusOK {
		return nil, s.unreadable(r, err)
	}
	return r.body, nil
}
