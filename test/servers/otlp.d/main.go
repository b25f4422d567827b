// Command otlp runs the OpenTelemetry Collector's receiver on an address, and prints each
// request that it accepts as a line of OTLP's JSON. It is a module of its own, so that
// flumec does not depend on the Collector.
//
// The receiver refuses for good a request that has a record with the body "refuse". It
// throttles the first request that has one with the body "throttle".
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

func main() {
	if err := start(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
	log.Print("ready")
	select {}
}

func start(ctx context.Context, address string) error {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	settings := confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": address})
	if err := settings.Unmarshal(config); err != nil {
		return err
	}
	next, err := consumer.NewLogs(consume)
	if err != nil {
		return err
	}
	receiver, err := factory.CreateLogs(ctx, receivertest.NewNopSettings(factory.Type()), config, next)
	if err != nil {
		return err
	}
	return receiver.Start(ctx, componenttest.NewNopHost())
}

var hasThrottled atomic.Bool

func consume(_ context.Context, logs plog.Logs) error {
	if hasBody(logs, "refuse") {
		return status.Error(codes.InvalidArgument, "this record is not welcome")
	}
	if hasBody(logs, "throttle") && !hasThrottled.Swap(true) {
		slowDown, err := status.New(codes.ResourceExhausted, "slow down").
			WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(2 * time.Second)})
		return errors.Join(slowDown.Err(), err)
	}
	text, err := new(plog.JSONMarshaler).MarshalLogs(logs)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", text)
	return err
}

func hasBody(logs plog.Logs, body string) bool {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if record.Body().AsString() == body {
					return true
				}
			}
		}
	}
	return false
}
