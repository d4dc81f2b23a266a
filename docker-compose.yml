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
    init: true
    restart: unless-stopped

volumes:
  store:
