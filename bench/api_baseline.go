package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

func init() { children["plain-api"] = servePlainAPI }

// plainAPI is the orders API as it is usually written: structs, encoding/json, and a transaction for each write. It has
// Orderfeed's collections, indexes, write concern and cached keys, but no sequence, digest or feed to keep.
type plainAPI struct {
	keys            *apikeys.Store
	orders, records *mongo.Collection
}

type plainPage struct {
	Items []plainOrder `json:"items"`
	Page  struct {
		NextCursor *string `json:"nextCursor"`
	} `json:"page"`
}

func servePlainAPI(ctx context.Context) error {
	db, err := mongodb.Connect(ctx, os.Getenv("ORDERFEED_MONGO_URI"))
	if err != nil {
		return err
	}
	// The orders service has already created the collection, with its indexes.
	api := plainAPI{keys: apikeys.New(db), orders: db.Collection(ordersCollection)}
	records := mongodb.Schema{Name: "plain_records", Indexes: []mongo.IndexModel{mongodb.Expiring("expiresAt")}}
	api.records, err = mongodb.Ensure(ctx, db, records)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	routes.Handle("GET /v1/orders", api.authenticated(api.list))
	routes.Handle("POST /v1/orders", api.authenticated(api.create))
	routes.Handle("GET /v1/orders/{id}", api.authenticated(api.get))
	routes.Handle("PATCH /v1/orders/{id}", api.authenticated(api.patch))
	routes.Handle("DELETE /v1/orders/{id}", api.authenticated(api.delete))
	server := &http.Server{Addr: os.Getenv("ORDERFEED_LISTEN"), Handler: routes, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (a plainAPI) authenticated(handle func(http.ResponseWriter, *http.Request, string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		secret := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		key, err := a.keys.Authenticate(r.Context(), apikeys.Hash(secret))
		if err == nil {
			err = handle(w, r, key.Tenant)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func (a plainAPI) list(w http.ResponseWriter, r *http.Request, tenant string) error {
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil {
		return err
	}
	after := bson.M{"_id": bson.M{"$gt": tenant + "/" + r.FormValue("cursor"), "$lt": tenant + "/~"}}
	cursor, err := a.orders.Find(r.Context(), after,
		options.Find().SetSort(mongodb.Keys("_id")).SetLimit(int64(limit)+1).SetBatchSize(int32(limit)+2))
	if err != nil {
		return err
	}
	var page plainPage
	if err := cursor.All(r.Context(), &page.Items); err != nil {
		return err
	}
	for i, order := range page.Items {
		page.Items[i].ID = order.Key[len(tenant)+1:]
	}
	if len(page.Items) > limit {
		page.Items, page.Page.NextCursor = page.Items[:limit], &page.Items[limit-1].ID
	}
	return json.NewEncoder(w).Encode(page)
}

func (a plainAPI) create(w http.ResponseWriter, r *http.Request, tenant string) error {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var order plainOrder
	if err := json.Unmarshal(request, &order); err != nil {
		return err
	}
	if err := order.addUp(); err != nil {
		return err
	}
	now := time.Now()
	order.ID, order.Tenant, order.Version = ids.New(orderstore.IDPrefix), tenant, 1
	order.Key, order.CreatedAt, order.UpdatedAt = tenant+"/"+order.ID, now, now
	for i := range order.Payments {
		order.Payments[i].At, order.PaidAt = now, &now
	}
	return a.write(w, r, tenant, request, http.StatusCreated, func(ctx context.Context) ([]byte, error) {
		if _, err := a.orders.InsertOne(ctx, order.withLookup()); err != nil {
			return nil, err
		}
		return json.Marshal(order)
	})
}

func (a plainAPI) get(w http.ResponseWriter, r *http.Request, tenant string) error {
	order := plainOrder{ID: r.PathValue("id")}
	if err := a.orders.FindOne(r.Context(), bson.M{"_id": tenant + "/" + order.ID}).Decode(&order); err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(order)
}

func (a plainAPI) patch(w http.ResponseWriter, r *http.Request, tenant string) error {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	order := plainOrder{ID: r.PathValue("id")}
	if err := json.Unmarshal(request, &order); err != nil {
		return err
	}
	change := bson.M{"$set": bson.M{"note": order.Note, "updatedAt": time.Now()}, "$inc": bson.M{"version": 1}}
	return a.write(w, r, tenant, request, http.StatusOK, func(ctx context.Context) ([]byte, error) {
		err := a.orders.FindOneAndUpdate(ctx, bson.M{"_id": tenant + "/" + order.ID}, change,
			options.FindOneAndUpdate().SetReturnDocument(options.After)).Decode(&order)
		if err != nil {
			return nil, err
		}
		return json.Marshal(order)
	})
}

func (a plainAPI) delete(w http.ResponseWriter, r *http.Request, tenant string) error {
	return a.write(w, r, tenant, nil, http.StatusNoContent, func(ctx context.Context) ([]byte, error) {
		_, err := a.orders.DeleteOne(ctx, bson.M{"_id": tenant + "/" + r.PathValue("id")})
		return nil, err
	})
}

// write commits a change with its idempotency record, and answers with what the change returned.
func (a plainAPI) write(
	w http.ResponseWriter, r *http.Request, tenant string, request []byte, status int,
	change func(context.Context) ([]byte, error),
) error {
	fingerprint := sha256.Sum256(request)
	var answer []byte
	err := mongodb.Transact(r.Context(), a.orders.Database(), func(ctx context.Context) (err error) {
		answer, err = change(ctx)
		if err != nil {
			return err
		}
		record := bson.M{
			"_id": tenant + "/" + r.Header.Get("Idempotency-Key"), "fingerprint": fingerprint[:],
			"body": answer, "expiresAt": time.Now().Add(24 * time.Hour),
		}
		_, err = a.records.InsertOne(ctx, record)
		return err
	})
	if err == nil {
		w.WriteHeader(status)
		_, err = w.Write(answer)
	}
	return err
}
