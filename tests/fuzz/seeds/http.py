def seeds(spark, scratch):
    return [
        b"GET /api/x?query=7 HTTP/1.1\r\nHost: [::1]:4040\r\nAuthorization: Bearer a\r\n\r\n",
        b"POST /api/cancel?query=1 HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n"
        b"X-Requested-With: fetch\r\nSec-Fetch-Site: same-origin\r\nContent-Length: 0\r\n\r\n",
    ]
