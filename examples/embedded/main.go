// This program embeds an agent. With flumec on PATH, run:
//
//	go generate && go run . && cat out/*
package main

import (
	"context"
	"errors"
	"log"
	"time"

	"example.com/shop/shipper"
)

//go:generate flumec gen --package shipper -o shipper shipper.properties

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	agent, err := shipper.Start(shipper.Options{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()

	return errors.Join(
		agent.Put(ctx, shipper.Event{Headers: map[string]string{"app": "shop"}, Body: []byte("opened")}),
		agent.PutAll(ctx, []shipper.Event{{Body: []byte("sold a lamp")}, {Body: []byte("closed")}}),
		agent.Stop(ctx),
	)
}
