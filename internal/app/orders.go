package app

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/console"
	"github.com/orderfeed/orderfeed/services/orders"
)

func buildOrders(_ context.Context, s *Server) (service, error) {
	s.routes = append(s.routes, console.Routes()...)
	return orders.New(s.config.Orders, s.config.NATSURL, s.log, s.db, s.orders, s.keys)
}
