# One machine. docs/containers.md explains it.
services:
  patchwood:
    build: .
    ports:
      # Only this machine may reach it. For others, put a proxy with TLS in front.
      - "127.0.0.1:8000:8000"
    environment:
      # Passed on if they are set. Without the first, the server makes a key, which `patchwood key` shows.
      - PATCHWOOD_API_KEY
      - PATCHWOOD_PREDICT_KEY
    volumes:
      - store:/store
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # 0 is no quota. Patchwood starts as many threads as the quota has cores.
    cpus: ${CPUS:-0}
    init: true
    # Requests in flight get 8 seconds, and then the worker is stopped.
    stop_grace_period: 20s
    restart: unless-stopped

volumes:
  store:
