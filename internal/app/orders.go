package app

import (
	"context"

	"github.com/orderfeed/orderfeed/services/orders"
)

func buildOrders(_ context.Context, s *Server) (service, error) {
	return orders.New(s.config.Orders, s.config.NATSURL, s.log, s.db, s.orders, s.keys)
}
