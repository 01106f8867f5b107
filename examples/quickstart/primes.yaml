# Plain shell steps: two run side by side, and a third joins their results.
inputs:
  dir: {default: ralph-examples/primes}

env:
  PRIMES: |
    BEGIN {
      for (n = from; n <= to; n++) {
        for (d = 2; d * d <= n && n % d; d++);
        if (d * d > n) print n
      }
    }

steps:
  - id: prepare
    run: |
      mkdir -p "$RALPH_INPUT_DIR"
      echo '*' > "$RALPH_INPUT_DIR/.gitignore"

  - id: lower-half
    needs: prepare
    run: awk -v from=2 -v to=50000 "$PRIMES" > "$RALPH_INPUT_DIR/lower.txt"
    produces: "{{inputs.dir}}/lower.txt"

  - id: upper-half
    needs: prepare
    run: awk -v from=50001 -v to=100000 "$PRIMES" > "$RALPH_INPUT_DIR/upper.txt"
    produces: "{{inputs.dir}}/upper.txt"

  - id: join
    needs: [lower-half, upper-half]
    run: |
      cd "$RALPH_INPUT_DIR"
      cat lower.txt upper.txt > primes.txt
      echo "$(grep -c . primes.txt) primes below 100000"
    verify: sort -c -n -u "$RALPH_INPUT_DIR/primes.txt"
