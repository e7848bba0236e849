// Package server puts an aggregator's protocols and pages on one site.
package server

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/api"
	"github.com/lodge/lodge/internal/ispp/aggregator/pages"
	"github.com/lodge/lodge/internal/web"
)

// Server is a site that has its address, and is not yet answering.
type Server struct {
	*web.Site
	settings config.Aggregator
	logger   *slog.Logger
	traffic  traffic
}

// Listen takes the address. Every error is one for the settings to put right.
func Listen(ctx context.Context, settings config.Aggregator, logger *slog.Logger) (*Server, error) {
	site, err := web.Listen(ctx, settings.Site, web.Options{Name: settings.Name, HasPublicPages: true, Logger: logger})
	if err != nil {
		return nil, err
	}
	return &Server{site, settings, logger, newTraffic()}, nil
}

// Serve answers requests until ctx ends. The aggregator must have been opened for serving.
func (s *Server) Serve(ctx context.Context, a *aggregator.Aggregator) error {
	mux := http.NewServeMux()
	api.Register(mux, a, api.Options{URL: s.URL(), Name: s.settings.Name, AdminEmail: s.settings.AdminEmail, Logger: s.logger, CountUpload: s.traffic.countUpload})
	pages.Register(mux, s.Site, a, pages.Options{Attribution: s.settings.Attribution, Logger: s.logger})
	return s.Site.Serve(ctx, s.traffic.count(mux))
}
