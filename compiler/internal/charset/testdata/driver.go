package main

import "fmt"

// main prints the name of each of the generated charsets.
func main() {
	for _, c := range charsets {
		fmt.Println(c.Name())
	}
}
