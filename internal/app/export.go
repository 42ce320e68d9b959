package app

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/httpapi"
)

// ExportConfig holds the export service's settings.
type ExportConfig struct{}

type exportService struct{}

func (exportService) Routes() []httpapi.Route   { return nil }
func (exportService) Run(context.Context) error { return nil }

func buildExport(context.Context, *Server) (service, error) { return exportService{}, nil }
