services:
  patchwood:
    build: .
    ports:
      # The API has no authentication, so only this machine may reach it.
      - "127.0.0.1:8000:8000"
    volumes:
      - store:/store
    init: true
    restart: unless-stopped

volumes:
  store:
