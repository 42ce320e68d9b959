package app

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/httpapi"
)

// NotifyConfig holds the notify service's settings.
type NotifyConfig struct{}

type notifyService struct{}

func (notifyService) Routes() []httpapi.Route   { return nil }
func (notifyService) Run(context.Context) error { return nil }

func buildNotify(context.Context, *Server) (service, error) { return notifyService{}, nil }
